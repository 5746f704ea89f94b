import { sql } from 'kysely'
import type { DeployedAction } from '../actions/catalog.ts'
import type { TransactionOptions } from '../db/database.ts'
import { isConflict } from '../db/faults.ts'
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
}

const mostConflicts = 8
/** A preview locks the rows that it writes, so this bounds how long it can hold up real work. */
const longestPreviewMs = 1000

/** Runs an action on live data and changes nothing: its preconditions, all of a read-only one, or a preview. */
export async function look(
  reads: SharedPool,
  { timeout_ms }: DeployedAction,
  execution: NewExecution,
  mode: 'check' | 'run' | 'preview',
): Promise<Look> {
  const query = sql<Look>`select * from acta.look(${JSON.stringify(execution)}, ${mode})`
  // A preview that was serializable could make real work fail to commit.
  const options: TransactionOptions =
    mode === 'preview'
      ? { timeoutMs: Math.min(timeout_ms, longestPreviewMs), setup: ["set local lock_timeout = '200ms'"] }
      : { timeoutMs: timeout_ms, mode: 'serializable read only' }
  for (let conflicts = 1; ; conflicts++) {
    try {
      const [result] = await reads.use(execution.tenant_id, (database) => database.asEngine(query, options))
      return result as Look
    } catch (error) {
      if (!isConflict(error) || conflicts === mostConflicts) throw error
    }
  }
}
