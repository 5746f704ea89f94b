import type { FastifyInstance } from 'fastify'
import type { Metrics } from '../metrics.ts'
import { operationOf, statusOf } from './request-labels.ts'

export function measureRequests(app: FastifyInstance, metrics: Metrics): void {
  const ended = metrics.counter('acta_http_requests_total', 'Requests that have ended.', ['operation', 'status'])
  const open = metrics.gauge('acta_http_requests_in_flight', 'Requests that have not ended.', ['operation'])
  const duration = metrics.histogram('acta_http_request_duration_seconds', 'With any wait.', ['operation'])
  app.addHook('onRequest', (request, reply, done) => {
    const operation = operationOf(request)
    const observe = duration.startTimer({ operation })
    open.inc({ operation })
    // Unlike onResponse, this also comes when the client leaves.
    reply.raw.once('close', () => {
      observe()
      open.dec({ operation })
      ended.inc({ operation, status: statusOf(reply) })
    })
    done()
  })
}
