import { type SelectQueryBuilder, sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import type { Tables } from '../db/tables.ts'
import { allowsAction, type Caller, hasScope } from '../identity/caller.ts'
import type { Execution } from './execution.ts'

type Executions = SelectQueryBuilder<Tables, 'acta.action_executions', Execution>

export function withColumns(executions: SelectQueryBuilder<Tables, 'acta.action_executions', object>): Executions {
  return executions
    .select(['execution_id', 'action', 'action_version', 'status', 'input', 'output', 'error', 'attempts', 'caller_id'])
    .select([
      'state_key',
      'parent_id',
      'batch_id',
      'saga_id',
      'key_id',
      sql<Execution['approval']>`approval`.as('approval'),
      'priority',
      sql<Execution['attempt_errors']>`coalesce(attempt_errors, '[]')`.as('attempt_errors'),
      sql<Execution['origin']>`coalesce(origin, 'api')`.as('origin'),
      isoTime<string | null>('run_at').as('run_at'),
      sql<string>`replace(trace_id::text, '-', '')`.as('trace_id'),
      isoTime('created_at').as('created_at'),
      isoTime<string | null>('started_at').as('started_at'),
      isoTime<string | null>('finished_at').as('finished_at'),
    ])
}

/** Row-level security keeps it to the tenant. Whether the caller may see it is for `findExecution`. */
export async function readExecution(
  database: Database,
  tenantId: string,
  executionId: string,
): Promise<Execution | undefined> {
  const [execution] = await database.asTenant(
    tenantId,
    withColumns(database.kysely.selectFrom('acta.action_executions')).where('execution_id', '=', executionId),
  )
  return execution
}

export function maySee(caller: Caller, execution: Execution): boolean {
  if (hasScope(caller, 'read') || execution.caller_id === caller.agent_id) return true
  return hasScope(caller, 'approve') && execution.approval !== null && allowsAction(caller, execution.action)
}

export async function findExecution(database: Database, caller: Caller, id: string): Promise<Execution> {
  const execution = z.regexes.guid.test(id) ? await readExecution(database, caller.tenant_id, id) : undefined
  if (execution && maySee(caller, execution)) return execution
  throw new ActaError('not_found', `There is no execution "${id}" that this key may see.`)
}

/** Only its own agent, or an admin, may steer an execution. */
export async function findOwnExecution(database: Database, caller: Caller, id: string): Promise<Execution> {
  const execution = await findExecution(database, caller, id)
  if (execution.caller_id === caller.agent_id || hasScope(caller, 'admin')) return execution
  throw new ActaError('forbidden', "It takes the admin scope to change another agent's execution.")
}

/** What an execution was called with that the API does not show. */
export async function readTerms(
  database: Database,
  { tenant_id }: Caller,
  id: string,
): Promise<{ claims: Record<string, string>; expected_version: number | undefined }> {
  const [stored] = await database.asTenant(
    tenant_id,
    database.kysely
      .selectFrom('acta.action_executions')
      .select(['claims', 'expected_version'])
      .where('execution_id', '=', id),
  )
  return {
    claims: stored?.claims ?? {},
    expected_version: stored?.expected_version ? Number(stored.expected_version) : undefined,
  }
}
