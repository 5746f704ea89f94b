import { randomUUID } from 'node:crypto'
import { sql } from 'kysely'
import type { DeployedAction } from '../actions/catalog.ts'
import type { Database } from '../db/database.ts'
import { isConflict } from '../db/faults.ts'
import type { ExecutionError } from './execution.ts'
import type { NewExecution } from './prepare.ts'

export interface Look {
  output: unknown
  error: ExecutionError | null
}

const mostConflicts = 8

/** Runs the preconditions, or all of a read-only action, on live data. It can change nothing. */
export async function look(
  database: Database,
  action: DeployedAction,
  execution: NewExecution,
  extent: 'preconditions' | 'all',
): Promise<Look> {
  const row = JSON.stringify({ ...execution, execution_id: randomUUID() })
  const query = sql<Look>`select * from acta.look(${row}, ${extent === 'preconditions'})`
  for (let conflicts = 1; ; conflicts++) {
    try {
      const [result] = await database.asEngine(query, { mode: 'serializable read only', timeoutMs: action.timeout_ms })
      return result as Look
    } catch (error) {
      if (!isConflict(error) || conflicts === mostConflicts) throw error
    }
  }
}
