import { Webhook } from 'standardwebhooks'
import { Agent } from 'undici'
import { manifest } from '../base/package-root.ts'
import { spanId } from '../base/span-id.ts'
import { attemptChannel, type DeliveryAttempt } from './attempt-channel.ts'
import type { Claimed, Target } from './claim.ts'
import type { Attempt } from './message.ts'
import { type Answer, post } from './post.ts'

export interface Sent {
  answer: Answer
  entry: Attempt
}

/** Signs and posts messages, on connections that it keeps. It follows no redirect. */
export class Sender {
  // Each request has one deadline of its own, for all of its stages.
  // Under HTTP/2 a timeout would keep its connection, so one that went silent would swallow every retry too.
  readonly #agent = new Agent({ headersTimeout: 0, bodyTimeout: 0, allowH2: false })

  /** Does once what a claim's messages share. */
  to(target: Omit<Target, 'max_attempts' | 'backoff_ms' | 'concurrency'>): (message: Claimed) => Promise<Sent> {
    const { origin, pathname, search } = new URL(target.url)
    const signers = target.secrets.map((secret) => new Webhook(secret))
    // Some services and firewalls refuse a request that names no user agent.
    const ownHeaders = Object.entries({ 'user-agent': `acta/${manifest.version}`, ...target.headers }).flat()
    return async ([tenant_id, message_id, attempt, , execution_id, traceId, body]) => {
      const now = new Date()
      const began = performance.now()
      const trace_id = traceId.replaceAll('-', '')
      // biome-ignore format: a header on each line
      const headers = [
        ...ownHeaders,
        'content-type', 'application/json',
        'webhook-id', message_id,
        'webhook-timestamp', String(Math.floor(now.getTime() / 1000)),
        'webhook-signature', signers.map((signer) => signer.sign(message_id, now, body)).join(' '),
        'idempotency-key', message_id,
        'traceparent', `00-${trace_id}-${spanId(message_id, attempt)}-01`,
        'acta-tenant-id', tenant_id,
        'acta-attempt', String(attempt),
      ]
      if (execution_id) headers.push('acta-execution-id', execution_id)
      const request = { origin, path: pathname + search, method: 'POST', headers, body }
      const answer = await post(this.#agent, request, target.timeout_ms)

      const duration_ms = Math.round((performance.now() - began) * 10) / 10
      const http_status = answer.reply?.status ?? null
      if (attemptChannel.hasSubscribers) {
        attemptChannel.publish({
          message_id,
          tenant_id,
          destination: target.name,
          execution_id,
          trace_id,
          attempt,
          started_at: now.getTime(),
          duration_ms,
          http_status,
          error_code: answer.error?.code ?? null,
        } satisfies DeliveryAttempt)
      }
      return { answer, entry: { attempt, started_at: target.now, duration_ms, http_status, error: answer.error } }
    }
  }

  /** Fails the requests under way. */
  close(): Promise<void> {
    return this.#agent.destroy()
  }
}
