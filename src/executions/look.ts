import { setImmediate } from 'node:timers/promises'
import { sql } from 'kysely'
import type { DeployedAction } from '../actions/catalog.ts'
import type { TransactionOptions } from '../db/database.ts'
import { isConflict, sqlState } from '../db/faults.ts'
import type { SharedPool } from '../db/shared-pool.ts'
import type { ExecutionError } from './execution.ts'
import type { NewExecution } from './prepare.ts'

type StateData = Record<string, unknown> | null

export interface Look {
  execution_id: string
  created_at: string
  output: unknown
  error: ExecutionError | null
  /** How long it may wait for approval, if it needs that. */
  approval_ms: number | null
  preview: {
    step_rows: number[]
    state_key: string | null
    before: StateData
    after: StateData
    messages: { kind: 'follow_up'; action: string; input: Record<string, unknown>; run_at: string | null }[]
  } | null
  elapsed_ms: number
}

type Mode = 'check' | 'run' | 'preview'

interface Merge {
  members: string[]
  /** For its first members. The others must run alone. */
  answers: Promise<Look[]>
}

const mostConflicts = 8
/** A preview locks the rows that it writes, so this bounds how long it can hold up real work. */
const longestPreviewMs = 1000
/** How long a slow member can hold up its merge. It is less than any action's timeout. */
const longestMergeMs = 25
/** With more, PostgreSQL would widen a merge's predicate locks to whole tables. */
const mostMembers = 30
const mostMemberCharacters = 8000
/** Slower actions gain more from running side by side than from sharing a round trip. */
const quickMs = 1

/** A moving average. An action starts as slow, until it has shown otherwise. */
const usualMs = new WeakMap<DeployedAction, number>()
const usualMsOf = (action: DeployedAction): number => usualMs.get(action) ?? 2 * quickMs
/** The merges that have not left yet, by mode and tenant. */
const forming = new WeakMap<SharedPool, Map<string, Merge>>()

/** Runs an action on live data and changes nothing: its preconditions, all of a read-only one, or a preview. */
export async function look(
  reads: SharedPool,
  action: DeployedAction,
  execution: NewExecution,
  mode: Mode,
): Promise<Look> {
  const { tenant_id } = execution
  const json = JSON.stringify(execution)
  if (mode === 'preview') return lookAlone(reads, tenant_id, json, mode, Math.min(action.timeout_ms, longestPreviewMs))

  const mayMerge = usualMsOf(action) < quickMs && json.length <= mostMemberCharacters
  let result = mayMerge ? await lookTogether(reads, tenant_id, json, mode) : undefined
  // A merge's timeout is not the action's.
  if (!result || result.error?.code === 'timeout')
    result = await lookAlone(reads, tenant_id, json, mode, action.timeout_ms)
  usualMs.set(action, 0.95 * usualMsOf(action) + 0.05 * result.elapsed_ms)
  return result
}

async function lookAlone(
  reads: SharedPool,
  tenantId: string,
  json: string,
  mode: Mode,
  timeoutMs: number,
): Promise<Look> {
  for (let conflicts = 1; ; conflicts++) {
    try {
      return (await send(reads, tenantId, [json], mode, timeoutMs))[0] as Look
    } catch (error) {
      if (!isConflict(error) || conflicts === mostConflicts) throw error
    }
  }
}

/** Joins those that arrive in this turn of the event loop. Their snapshot is taken later, so it misses no commit. */
async function lookTogether(reads: SharedPool, tenantId: string, json: string, mode: Mode): Promise<Look | undefined> {
  const merges = forming.getOrInsertComputed(reads, () => new Map())
  const key = `${mode} ${tenantId}`

  async function leave(members: string[]): Promise<Look[]> {
    await setImmediate()
    if (merges.get(key)?.members === members) merges.delete(key)
    if (members.length === 1) return []
    return send(reads, tenantId, members, mode, longestMergeMs).catch((error: unknown) => {
      // PostgreSQL's refusal may concern one member, or their sharing.
      if (sqlState(error)) return []
      throw error
    })
  }

  let merge = merges.get(key)
  if (!merge || merge.members.length === mostMembers) {
    const members: string[] = []
    merge = { members, answers: leave(members) }
    merges.set(key, merge)
  }
  const index = merge.members.push(json) - 1
  return (await merge.answers)[index]
}

function send(reads: SharedPool, tenantId: string, members: string[], mode: Mode, timeoutMs: number): Promise<Look[]> {
  const query = sql<Look>`select * from acta.look(${`[${members.join()}]`}, ${mode}, ${timeoutMs})`
  // A preview that was serializable could make real work fail to commit.
  const options: TransactionOptions =
    mode === 'preview'
      ? { timeoutMs, setup: ["set local lock_timeout = '200ms'"] }
      : { timeoutMs, mode: 'serializable read only' }
  return reads.use(tenantId, (database) => database.asEngine(query, options), members.length)
}
