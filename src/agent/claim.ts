import { sql } from 'kysely'
import type { JsonSchema } from '../base/json.ts'
import type { Database } from '../db/database.ts'
import { type Lease, leaseMs } from '../db/lease.ts'
import type { Turn } from './turns.ts'

export interface ClaimedTask extends Lease {
  root_id: string
  trace_id: string
  agent_id: string
  goal: string
  constraints: string[]
  acceptance_criteria: string[]
  result_schema: JsonSchema | null
  difficulty: 'easy' | 'normal' | 'hard'
  /** Whether its tenant had any, at the claim. */
  has_memories: boolean
  /** What is stored so far. The journal adds to it. */
  turns: Turn[]
}

export async function claimTasks(database: Database, providers: string[], count: number): Promise<ClaimedTask[]> {
  const tasks = await database.asEngine(sql<ClaimedTask>`
    select tenant_id, task_id as id, attempts as attempt, root_id, replace(trace_id::text, '-', '') as trace_id,
      assignee_id as agent_id, goal, constraints, acceptance_criteria, result_schema, difficulty,
      acta.has_memories(tenant_id)
    from acta.claim_model_tasks(${providers}, ${count}, ${leaseMs}) order by priority desc, created_at`)
  return tasks.map((task) => ({ ...task, turns: [] }))
}

/** Apart from the claim, whose snapshot may be older than the last holder's last write. */
export async function readTurns(database: Database, { tenant_id, id }: Lease): Promise<Turn[]> {
  const rows = await database.asEngine(
    sql<{ turn: Turn }>`select turn from acta.task_turns where tenant_id = ${tenant_id} and task_id = ${id} order by n`,
  )
  return rows.map(({ turn }) => turn)
}

export const leaseOf = ({ tenant_id, id, attempt }: Lease): Lease => ({ tenant_id, id, attempt })

/** The places in `leases` of those whose tasks have ended or gone to another worker. */
export async function findLost(database: Database, leases: Lease[]): Promise<number[]> {
  const rows = await database.asEngine(sql<{ index: number }>`
    select n::integer - 1 as index
    from rows from (json_to_recordset(${JSON.stringify(leases)}) as (tenant_id text, id uuid, attempt integer))
      with ordinality lease (tenant_id, id, attempt, n)
    where not exists (
      select from acta.tasks where tenant_id = lease.tenant_id and task_id = id and leased and attempts = attempt offset 0)`)
  return rows.map(({ index }) => index)
}
