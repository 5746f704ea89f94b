import { type RawBuilder, sql } from 'kysely'
import type { Database, TransactionOptions } from '../db/database.ts'
import { isConflict } from '../db/faults.ts'
import { type GroupRun, groupChannel } from '../record/stats/group-channel.ts'
import type { Member } from './member.ts'
import type { News } from './news.ts'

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
  /** Null if it freed no other work. */
  news: News | null
}

interface GroupRow {
  finished: number
  leftover: Member[]
  error_state: string | null
  error_message: string
  elapsed_ms: number
  longest_ms: number
  longest_action: string | null
  news: News | null
}

/** Runs members of one lease as one transaction. Throws if that as a whole did not commit, or may not have. */
export async function runGroup(
  database: Database,
  members: Member[],
  limits: Limits,
  turn: Turn,
): Promise<GroupResult> {
  // These hold only ids from the claim. Joining them is several times cheaper than pg's escaping of an array.
  const rows = `{"${members.map(({ row }) => row).join('","')}"}`
  const ids = `{${members.map(({ execution_id }) => execution_id).join()}}`
  const attempts = `{${members.map((member) => member.attempts).join()}}`
  const take = sql`acta.take_members(${members[0]?.worker_id}, ${rows}, ${ids}, ${attempts})`
  const result = await run(database, take, limits, turn)
  if (result.finished + result.leftover.length === members.length) return result
  const putBack = new Set(result.leftover.map(({ execution_id }) => execution_id))
  return { ...result, unaccounted: members.filter(({ execution_id }) => !putBack.has(execution_id)) }
}

export interface Unclaimed {
  workerId: number
  most: number
  slow: string[]
  checkLanes: boolean
}

/** Claims ready executions and runs them, in one transaction. If that does not commit, they are pending as before. */
export function runUnclaimed(
  database: Database,
  { workerId, most, slow, checkLanes }: Unclaimed,
  limits: Limits,
  turn: Turn,
): Promise<GroupResult> {
  const take = sql`acta.take_unclaimed(${workerId}, ${most}, ${slow})`
  return run(database, take, limits, turn, {
    // Before the snapshot, so that either the group sees a pause or `acta pause` waits for the group.
    setup: ['lock table acta.pauses in row share mode'],
    // Apart, since reading the lanes at SERIALIZABLE would make unrelated groups conflict.
    before: checkLanes ? 'call acta.check_lanes()' : undefined,
  })
}

async function run(
  database: Database,
  take: RawBuilder<unknown>,
  { budgetMs, lockTimeoutMs, timeoutMs }: Limits,
  turn: Turn,
  { setup = [], before }: Pick<TransactionOptions, 'setup' | 'before'> = {},
): Promise<GroupResult> {
  const { lock, waitMs } = turns[turn]
  try {
    const [result] = (await database.asEngine(
      sql<GroupRow>`select * from acta.run_group(${take}, ${budgetMs}, ${lockTimeoutMs})`,
      {
        mode: 'serializable',
        setup: lock ? [`set local lock_timeout = ${waitMs}`, lock, ...setup] : setup,
        before,
        setupMs: waitMs,
        timeoutMs,
      },
    )) as [GroupRow]
    groupChannel.publish({ finished: result.finished, conflicted: false } satisfies GroupRun)
    return resultOf(result)
  } catch (error) {
    groupChannel.publish({ finished: 0, conflicted: isConflict(error) } satisfies GroupRun)
    throw error
  }
}

function resultOf(result: GroupRow): GroupResult {
  return {
    finished: result.finished,
    leftover: result.leftover,
    unaccounted: [],
    failure: result.error_state ? { state: result.error_state, message: result.error_message } : undefined,
    longest: { action: result.longest_action, ms: result.longest_ms },
    elapsedMs: result.elapsed_ms,
    news: result.news,
  }
}
