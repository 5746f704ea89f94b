import { retryAfterMs } from '../client/retry-after.ts'
import { backoffMs } from '../db/lease.ts'
import type { Answer } from './post.ts'

const longestRetryAfterMs = 86_400_000
/** The client errors that mean "not now". */
const passingStatuses = [408, 409, 425, 429]

export interface Verdict {
  status: 'delivered' | 'pending' | 'dead'
  delay_ms?: number
}

/** Whether the destination could not take it, as opposed to taking or refusing it. */
export function isPassingFailure({ error, reply }: Answer): boolean {
  return error !== null && (reply === null || reply.status >= 500 || passingStatuses.includes(reply.status))
}

/** `attempt` counts from when the message was sent, or last sent again. */
export function judge(answer: Answer, attempt: number, limits: { max_attempts: number; backoff_ms: number }): Verdict {
  if (!answer.error) return { status: 'delivered' }
  if (!isPassingFailure(answer) || attempt >= limits.max_attempts) return { status: 'dead' }
  return {
    status: 'pending',
    delay_ms: Math.max(backoffMs(attempt, limits.backoff_ms), retryAfterMs(answer.retryAfter, longestRetryAfterMs)),
  }
}
