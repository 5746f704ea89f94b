import { sql } from 'kysely'
import type { DeployedAction } from '../actions/catalog.ts'
import { isConflict } from '../db/faults.ts'
import type { SharedPool } from '../db/shared-pool.ts'
import type { ExecutionError } from './execution.ts'
import type { NewExecution } from './prepare.ts'

export interface Look {
  execution_id: string
  created_at: string
  output: unknown
  error: ExecutionError | null
}

const mostConflicts = 8

/** Runs the preconditions, or all of a read-only action, on live data. It can change nothing. */
export async function look(
  reads: SharedPool,
  action: DeployedAction,
  execution: NewExecution,
  extent: 'preconditions' | 'all',
): Promise<Look> {
  const row = JSON.stringify(execution)
  const query = sql<Look>`select * from acta.look(${row}, ${extent === 'preconditions' ? 'check' : 'run'})`
  for (let conflicts = 1; ; conflicts++) {
    try {
      const [result] = await reads.use(execution.tenant_id, (database) =>
        database.asEngine(query, { mode: 'serializable read only', timeoutMs: action.timeout_ms }),
      )
      return result as Look
    } catch (error) {
      if (!isConflict(error) || conflicts === mostConflicts) throw error
    }
  }
}
