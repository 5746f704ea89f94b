import type { Generated } from 'kysely'
import type { Attempt, Handled, MessageStatus, Reply } from './message.ts'

declare module '../db/tables.ts' {
  interface Tables {
    'acta.destinations': {
      name: string
      url: string
      headers: Generated<Record<string, string>>
      secret: string
      old_secret: string | null
      old_secret_expires_at: Date | null
      timeout_ms: Generated<number>
      max_attempts: Generated<number>
      backoff_ms: Generated<number>
      concurrency: Generated<number>
      created_at: Generated<Date>
    }
    'acta.outbox': {
      tenant_id: string
      message_id: string
      destination: string
      execution_id: string | null
      caller_id: string | null
      trace_id: string
      status: MessageStatus
      payload: unknown
      attempts: number
      history: Attempt[]
      reply: Reply | null
      handled: Handled | null
      created_at: Date
      finished_at: Date | null
    }
    'acta.outbox_queue': {
      tenant_id: string
      message_id: string
      destination: string
      due_at: Date
      attempts: number
      leased: boolean
    }
  }
}
