import { SpanKind } from '@opentelemetry/api'
import { spanId } from '../../base/span-id.ts'
import type { DeliveryAttempt } from '../../outbox/attempt-channel.ts'
import type { SpanRecord } from './span-writer.ts'

/** As `acta.take_for_spans` gives it. */
export interface FinishedExecution {
  execution_id: string
  trace_id: string
  tenant_id: string
  caller_id: string
  action: string
  action_version: number
  status: string
  attempts: number
  origin: string | null
  parent_id: string | null
  error_code: string | null
  precondition: string | null
  created_ms: number
  started_ms: number | null
  finished_ms: number
  failures: { attempt: number; code: string; failed_at: string }[] | null
}

function causeOf({ execution_id, origin, parent_id }: FinishedExecution): string | undefined {
  if (origin === null || origin === 'retry') return spanId(execution_id, 'request')
  return parent_id && origin !== 'schedule' ? spanId(parent_id, 'execution') : undefined
}

/** The execution, and under it the wait and each attempt. */
export function executionSpans(execution: FinishedExecution): SpanRecord[] {
  const { execution_id, trace_id: traceId, created_ms, started_ms, finished_ms, attempts, status } = execution
  const whole: SpanRecord = {
    traceId,
    spanId: spanId(execution_id, 'execution'),
    parentId: causeOf(execution),
    name: `execute ${execution.action}`,
    kind: SpanKind.CONSUMER,
    startMs: created_ms,
    endMs: finished_ms,
    errorType: status === 'failed' ? (execution.error_code ?? status) : undefined,
    attributes: {
      'acta.execution_id': execution_id,
      'acta.tenant_id': execution.tenant_id,
      'acta.caller_id': execution.caller_id,
      'acta.action': execution.action,
      'acta.action_version': execution.action_version,
      'acta.status': status,
      'acta.attempts': attempts,
      'acta.origin': execution.origin ?? 'api',
      'acta.precondition': execution.precondition ?? undefined,
    },
  }
  const part = (name: string, startMs: number, endMs: number, errorType?: string): SpanRecord => {
    const ids = { traceId, spanId: spanId(execution_id, name), parentId: whole.spanId }
    return { ...ids, name, kind: SpanKind.INTERNAL, startMs, endMs, errorType }
  }

  // Of an attempt that was retried, only the end is on record.
  const retried = (execution.failures ?? []).map(({ attempt, code, failed_at }) =>
    part(`attempt ${attempt}`, Date.parse(failed_at), Date.parse(failed_at), code),
  )
  const ran = started_ms !== null && attempts > 0 && status !== 'cancelled'
  const tries = ran ? [...retried, part(`attempt ${attempts}`, started_ms, finished_ms, whole.errorType)] : retried
  const waitedUntil = tries[0]?.startMs ?? finished_ms
  return [whole, ...(waitedUntil > created_ms ? [part('queue', created_ms, waitedUntil)] : []), ...tries]
}

export function deliverySpan(delivery: DeliveryAttempt): SpanRecord {
  const { message_id, attempt, execution_id, destination, started_at } = delivery
  return {
    traceId: delivery.trace_id,
    spanId: spanId(message_id, attempt),
    parentId: execution_id ? spanId(execution_id, 'execution') : undefined,
    name: `deliver ${destination}`,
    kind: SpanKind.CLIENT,
    startMs: started_at,
    endMs: started_at + delivery.duration_ms,
    errorType: delivery.error_code ?? undefined,
    attributes: {
      'acta.message_id': message_id,
      'acta.tenant_id': delivery.tenant_id,
      'acta.destination': destination,
      'acta.attempt': attempt,
      'http.response.status_code': delivery.http_status ?? undefined,
    },
  }
}
