import { sql } from 'kysely'
import type { Database } from '../db/database.ts'
import { leaseMs } from '../db/lease.ts'

/** A destination, as it stood at a claim. */
export interface Target {
  name: string
  url: string
  headers: Record<string, string>
  secrets: string[]
  timeout_ms: number
  max_attempts: number
  backoff_ms: number
  concurrency: number
  /** By the database's clock. */
  now: string
}

export type Claimed = [
  tenantId: string,
  messageId: string,
  attempt: number,
  earlierAttempts: number,
  executionId: string | null,
  traceId: string,
  body: string,
]

export interface Claim {
  target: Target
  messages: Claimed[]
}

type ByDestination = Record<string, number | undefined>

export function claimMessages(database: Database, busy: ByDestination, caps: ByDestination): Promise<Claim[]> {
  return database.asEngine(sql<Claim>`select * from acta.claim_messages(${busy}, ${caps}, ${leaseMs})`)
}
