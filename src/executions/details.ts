import { sql } from 'kysely'
import { z } from 'zod'
import { type DeployedAction, readVersion } from '../actions/catalog.ts'
import { ActaError } from '../base/errors.ts'
import { jsonObject } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { executionStatuses } from '../db/tables.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import { maskExecutionFor } from './mask.ts'
import { maskStateData } from './mask-state.ts'
import { findExecution } from './read.ts'

export const detailsSchema = z
  .object({
    description: z.string().describe('Of the version of the action that it is bound to.'),
    task: z
      .object({ task_id: z.uuid(), goal: z.string() })
      .nullable()
      .describe('What it was called for, if the key may see that task. The first 500 characters of the goal.'),
    state: z
      .object({ state_key: z.string(), version: z.int(), before: jsonObject.nullable(), after: jsonObject })
      .nullable()
      .describe("Null if it changed none, or if it is another agent's and the key lacks the read scope."),
    reversible: z.boolean().describe('It succeeded, its action has a rollback, and none is under way or done.'),
    rollback: z
      .object({ execution_id: z.uuid(), status: z.enum(executionStatuses) })
      .nullable()
      .describe('Its latest rollback.'),
  })
  .meta({ id: 'ExecutionDetails' })

type Details = z.infer<typeof detailsSchema>

interface Binding {
  action: DeployedAction
  order_key: string | null
  state_version: number | null
}

/** The version that an execution is bound to, and what the API does not show of its keys. */
export async function readBinding(database: Database, { tenant_id }: Caller, id: string): Promise<Binding> {
  const [stored] = await database.asTenant(
    tenant_id,
    sql<Omit<Binding, 'action'> & { action_id: number }>`
      select action_id, order_key, state_version::double precision from acta.action_executions where execution_id = ${id}`,
  )
  const action = stored && (await readVersion(database, stored.action_id))
  if (!stored || !action) throw new ActaError('not_found', `There is no execution "${id}" any more.`)
  return { ...stored, action }
}

async function readStateAt(database: Database, caller: Caller, state_key: string, version: number) {
  if (version === 0) return null
  const [past] = await database.asTenant(
    caller.tenant_id,
    sql<{ state_data: Record<string, unknown> | null }>`
      select acta.merge_patches(patch order by version) as state_data
      from acta.state_transitions where state_key = ${state_key} and version <= ${version}`,
  )
  const state = { state_key, version, state_data: past?.state_data ?? {} }
  return maskStateData(database, caller.tenant_id, state, caller.agent_id)
}

export async function readDetails(database: Database, caller: Caller, id: string): Promise<Details> {
  const execution = await findExecution(database, caller, id)
  const { action, state_version: version } = await readBinding(database, caller, id)
  const [rollback = null] = await database.asEngine(sql<NonNullable<Details['rollback']>>`
    select * from acta.latest_rollback(${caller.tenant_id}, ${id}) where execution_id is not null`)
  const [task = null] = await database.asAgent(
    caller,
    sql<NonNullable<Details['task']>>`
    select task_id, left(goal, 500) as goal from acta.task_executions join acta.tasks using (tenant_id, task_id)
    where tenant_id = ${caller.tenant_id} and execution_id = ${id} limit 1`,
  )
  const isUndone = rollback !== null && rollback.status !== 'failed' && rollback.status !== 'cancelled'
  const { state_key, status, origin, caller_id } = execution
  const reversible = status === 'success' && origin !== 'rollback' && Boolean(action.contract.rollback) && !isUndone
  const details = { description: action.description, task, state: null, reversible, rollback }
  if (!state_key || !version || !(hasScope(caller, 'read') || caller_id === caller.agent_id)) return details
  const [shown, before, after] = await Promise.all([
    maskExecutionFor(database, caller, execution),
    readStateAt(database, caller, state_key, version - 1),
    readStateAt(database, caller, state_key, version),
  ])
  return { ...details, state: { state_key: shown.state_key as string, version, before, after: after ?? {} } }
}
