import { sql } from 'kysely'
import type { Database } from '../db/database.ts'
import type { LoneMember, Member } from './member.ts'

export interface Capacity {
  groupSize: number
  slots: number
  slotsPerAction: number
  /** The slots that each action holds. */
  busy: Record<string, number>
  slow: string[]
}

export interface Claim {
  grouped: Member[]
  lone: LoneMember[]
  /** Whether another claim would probably find work. */
  more: boolean
  dueInMs: number | null
  /** Whether executions that were queued from SQL wait for their input check, or a saga for its next step. */
  toCheck: boolean
}

type ClaimedRow = [
  priority: number,
  seq: number,
  row: string,
  tenant_id: string,
  execution_id: string,
  attempts: number,
  action: string,
  action_id: number,
  timeoutMs: number | null,
]

interface ClaimResult {
  cursors: object
  claimed: ClaimedRow[] | null
  more: boolean
  due_in_ms: number | null
  to_check: boolean
}

const cautionMs = 60_000

export class Claimer {
  readonly #database: Database
  #cursors: object = {}
  #cautiousUntil = 0

  constructor(database: Database) {
    this.#database = database
  }

  /**
   * A group's claim need not wait for the disk: if the server crashes first, its members are simply pending. But an
   * action that crashes the server would then never be singled out, so claims do wait for a while after any fault.
   */
  beCautious(): void {
    this.#cautiousUntil = performance.now() + cautionMs
  }

  get isCautious(): boolean {
    return performance.now() < this.#cautiousUntil
  }

  /** Returns nothing if the worker was reaped. */
  async claim(
    worker_id: number,
    { groupSize, slots, slotsPerAction, busy, slow }: Capacity,
  ): Promise<Claim | undefined> {
    const flush = this.isCautious ? 'local' : 'off'
    const [result] = await this.#database.asEngine(
      sql<ClaimResult>`
        select * from acta.claim(${worker_id}, ${groupSize}, ${slots}, ${slotsPerAction}, ${busy}, ${slow}, ${this.#cursors})`,
      { setup: [`set local synchronous_commit = ${flush}`] },
    )
    if (!result?.claimed) return undefined
    this.#cursors = result.cursors
    const claim: Claim = {
      grouped: [],
      lone: [],
      more: result.more,
      dueInMs: result.due_in_ms,
      toCheck: result.to_check,
    }
    result.claimed.sort((a, b) => b[0] - a[0] || a[1] - b[1])
    for (const [, , row, tenant_id, execution_id, attempts, action, action_id, timeoutMs] of result.claimed) {
      const member = { worker_id, tenant_id, execution_id, attempts, action, action_id, row }
      if (timeoutMs === null) claim.grouped.push(member)
      else claim.lone.push({ ...member, timeoutMs })
    }
    return claim
  }
}
