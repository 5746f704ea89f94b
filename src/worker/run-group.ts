import { sql } from 'kysely'
import type { Database } from '../db/database.ts'
import { isConflict } from '../db/faults.ts'
import { type GroupRun, groupChannel } from '../record/stats/group-channel.ts'
import type { Member } from './member.ts'

/** A lock taken before the snapshot. Groups share theirs, until they conflict and take it one at a time. */
export type Turn = 'shared' | 'exclusive' | 'lone' | 'none'

const turns: Record<Turn, { lock: string; waitMs: number }> = {
  shared: { lock: 'lock table acta.group_turn in row share mode', waitMs: 1000 },
  exclusive: { lock: 'lock table acta.group_turn in exclusive mode', waitMs: 1000 },
  lone: { lock: 'lock table acta.lone_turn in exclusive mode', waitMs: 5000 },
  none: { lock: '', waitMs: 0 },
}

export interface Limits {
  timeoutMs: number
  /** No member starts after this. */
  budgetMs: number
  /** Zero waits for as long as the timeout allows. */
  lockTimeoutMs: number
}

export interface SqlFailure {
  state: string
  message: string
}

export interface GroupResult {
  finished: number
  /** Still claimed, in order. */
  leftover: Member[]
  /** What the first of `leftover` failed with, if that is why the group stopped. */
  failure: SqlFailure | undefined
  /** Members whose row was not where the claim left it, mixed with finished ones. Empty if there are none. */
  unaccounted: Member[]
  longest: { action: string | null; ms: number }
  /** What its members took together. */
  elapsedMs: number
  freedWork: boolean
}

interface GroupRow {
  finished: number
  leftover: [execution_id: string, row: string][]
  error_state: string | null
  error_message: string
  elapsed_ms: number
  longest_ms: number
  longest_action: string | null
  freed_work: boolean
}

/** Runs members of one lease as one transaction. Throws if that as a whole did not commit, or may not have. */
export async function runGroup(
  database: Database,
  members: Member[],
  limits: Limits,
  turn: Turn,
): Promise<GroupResult> {
  const { lock, waitMs } = turns[turn]
  // These hold only ids from the claim. Joining them is several times cheaper than pg's escaping of an array.
  const rows = `{"${members.map(({ row }) => row).join('","')}"}`
  const ids = `{${members.map(({ execution_id }) => execution_id).join()}}`
  const attempts = `{${members.map((member) => member.attempts).join()}}`
  const [result] = (await database
    .asEngine(
      sql<GroupRow>`select * from acta.run_group(
      ${members[0]?.worker_id}, ${rows}, ${ids}, ${attempts}, ${limits.budgetMs}, ${limits.lockTimeoutMs})`,
      {
        mode: 'serializable',
        setup: lock ? [`set local lock_timeout = ${waitMs}`, lock] : [],
        setupMs: waitMs,
        timeoutMs: limits.timeoutMs,
      },
    )
    .catch((error: unknown) => {
      groupChannel.publish({ finished: 0, conflicted: isConflict(error) } satisfies GroupRun)
      throw error
    })) as [GroupRow]
  groupChannel.publish({ finished: result.finished, conflicted: false } satisfies GroupRun)

  const putBack = new Map(result.leftover)
  const leftover = members.flatMap((member) => {
    const row = putBack.get(member.execution_id)
    return row ? { ...member, row } : []
  })
  const allTaken = result.finished + leftover.length === members.length
  return {
    finished: result.finished,
    leftover,
    failure: result.error_state ? { state: result.error_state, message: result.error_message } : undefined,
    unaccounted: allTaken ? [] : members.filter(({ execution_id }) => !putBack.has(execution_id)),
    longest: { action: result.longest_action, ms: result.longest_ms },
    elapsedMs: result.elapsed_ms,
    freedWork: result.freed_work,
  }
}
