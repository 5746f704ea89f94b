import { AsyncLocalStorage } from 'node:async_hooks'
import { randomBytes } from 'node:crypto'
import { SpanKind } from '@opentelemetry/api'
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { spanId } from '../../base/span-id.ts'
import { parseTraceparent } from '../../base/traceparent.ts'
import { type Acceptance, acceptanceChannel } from '../../executions/submit.ts'
import type { SpanRecord, SpanWriter } from '../../record/spans/span-writer.ts'
import { operationOf, statusOf } from './request-labels.ts'

const probes = ['/healthz', '/readyz']

/** Gives each request a span. One that starts executions joins their traces, under the id that their spans point to. */
export function traceRequests(app: FastifyInstance, spans: SpanWriter): void {
  const current = new AsyncLocalStorage<(accepted: Acceptance) => void>()
  acceptanceChannel.subscribe((message) => current.getStore()?.(message as Acceptance))

  app.addHook('onRequest', (request, reply, done) => {
    if (probes.includes(request.routeOptions.url ?? '')) return done()
    const startMs = Date.now()
    const began = performance.now()
    const accepted: Acceptance[] = []
    let write: ((executions: Acceptance[]) => void) | undefined
    reply.raw.once('close', () => {
      const described = { ...describe(request, reply), startMs, endMs: startMs + performance.now() - began }
      write = (executions) => {
        for (const span of place(described, request, executions)) spans.write(span)
      }
      write(accepted)
    })
    // If the client leaves early, an execution can be accepted after its request has ended.
    current.run((execution) => (write ? write([execution]) : accepted.push(execution)), done)
  })
  app.addHook('onClose', () => spans.close())
}

type Described = Omit<SpanRecord, 'traceId' | 'spanId'>

function describe(request: FastifyRequest, reply: FastifyReply): Omit<Described, 'startMs' | 'endMs'> {
  const { method, routeOptions, caller } = request
  const status = statusOf(reply)
  return {
    name: routeOptions.url ? `${method} ${routeOptions.url}` : method,
    kind: SpanKind.SERVER,
    errorType: status >= 500 ? String(status) : undefined,
    attributes: {
      'http.request.method': method,
      'http.route': routeOptions.url,
      'http.response.status_code': status,
      'acta.operation': operationOf(request),
      'acta.tenant_id': caller?.tenant_id,
      'acta.caller_id': caller?.agent_id,
    },
  }
}

/** A batch with no traceparent starts a trace for each item, and the request appears in each. */
function place(described: Described, { headers }: FastifyRequest, executions: Acceptance[]): SpanRecord[] {
  const caller = parseTraceparent(String(headers.traceparent))
  if (executions.length === 0) {
    const traceId = caller?.traceId ?? randomBytes(16).toString('hex')
    return [{ ...described, traceId, spanId: randomBytes(8).toString('hex'), parentId: caller?.spanId }]
  }
  const requestIds = new Map<string, string>()
  return executions.map(({ execution_id, trace_id: traceId, parent_id }) => {
    const own = { traceId, spanId: spanId(execution_id, 'request') }
    const requestId = requestIds.get(traceId)
    if (requestId) {
      const { startMs, endMs } = described
      return { ...own, parentId: requestId, name: 'batch item', kind: SpanKind.PRODUCER, startMs, endMs }
    }
    requestIds.set(traceId, own.spanId)
    // A retry stays in the trace of the execution that failed.
    const parentId = caller?.traceId === traceId ? caller.spanId : parent_id && spanId(parent_id, 'execution')
    return { ...described, ...own, parentId }
  })
}
