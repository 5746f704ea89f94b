import { type Channel, channel } from 'node:diagnostics_channel'

/** One try at delivering a message. Its span's id is `spanId(message_id, attempt)`. */
export interface DeliveryAttempt {
  message_id: string
  tenant_id: string
  destination: string
  /** Null where no execution sent it. */
  execution_id: string | null
  /** 32 hex digits. */
  trace_id: string
  attempt: number
  /** Milliseconds since 1970. */
  started_at: number
  duration_ms: number
  http_status: number | null
  /** Null if it was delivered. */
  error_code: string | null
}

/** Carries a `DeliveryAttempt`, for metrics and spans. */
export const attemptChannel: Channel = channel('acta:delivery')
