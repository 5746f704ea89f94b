import { type SelectQueryBuilder, type SqlBool, sql } from 'kysely'
import { z } from 'zod'
import { ActaError, invalidInput } from '../base/errors.ts'
import { instant, type Page, pageSize, text } from '../base/fields.ts'
import { readJson } from '../base/read-json.ts'
import type { Database } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
import { executionStatuses, type Tables } from '../db/tables.ts'
import { allowsAction, type Caller, hasScope } from '../identity/caller.ts'
import type { Execution } from './execution.ts'

type Executions = SelectQueryBuilder<Tables, 'acta.action_executions', Execution>

export const executionFilters = z.object({
  action: text.optional(),
  status: z.enum(executionStatuses).optional(),
  caller_id: text.optional(),
  state_key: text.optional(),
  trace_id: z
    .string()
    .regex(/^[\da-f]{32}$/)
    .optional(),
  parent_id: z.guid().optional().describe('Retries and follow-ups of this execution, or runs of this schedule.'),
  created_after: instant.optional().describe('At or after this time.'),
  created_before: instant.optional(),
  input: text.optional().describe('JSON that the input must contain, such as {"application_id":7}.'),
  limit: pageSize,
  cursor: z.guid().optional(),
})

function selectExecutions({ kysely }: Database): Executions {
  return kysely
    .selectFrom('acta.action_executions')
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
    selectExecutions(database).where('execution_id', '=', executionId),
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

function checkedJson(filter: string): string {
  try {
    return JSON.stringify(readJson(Buffer.from(filter)))
  } catch (error) {
    throw invalidInput([{ path: 'input', message: (error as Error).message.replace('The body', 'This') }])
  }
}

/** Newest first. */
export async function listExecutions(
  database: Database,
  caller: Caller,
  filters: z.output<typeof executionFilters>,
): Promise<Page<Execution>> {
  const { trace_id, created_after, created_before, input, cursor, limit } = filters
  let query = selectExecutions(database).orderBy('execution_id', 'desc')
  if (!hasScope(caller, 'read')) {
    const decidable = sql<SqlBool>`approval is not null and coalesce(action = any (${caller.actions}), true)`
    query = query.where((where) =>
      where.or([where('caller_id', '=', caller.agent_id), ...(hasScope(caller, 'approve') ? [decidable] : [])]),
    )
  }
  for (const column of ['action', 'status', 'caller_id', 'state_key', 'parent_id'] as const) {
    const value = filters[column]
    if (value !== undefined) query = query.where(column, '=', value)
  }
  if (trace_id) {
    // Written so that each half has an index: an execution that began its own trace is found by its id.
    query = query.where(sql<SqlBool>`
      trace_id = ${trace_id} and (execution_id = ${trace_id} or trace_id = ${trace_id} and trace_id <> execution_id)`)
  }
  if (created_after) {
    query = query.where(sql<SqlBool>`
      created_at >= ${created_after} and execution_id >= (select rpad(acta.id_prefix(${created_after}), 32, '0')::uuid)`)
  }
  if (created_before) {
    query = query.where(sql<SqlBool>`
      created_at < ${created_before} and execution_id <= (select rpad(acta.id_prefix(${created_before}), 32, 'f')::uuid)`)
  }
  if (input) query = query.where(sql<SqlBool>`input @> ${checkedJson(input)}`)
  if (cursor) query = query.where('execution_id', '<', cursor)
  return readPage<Execution>(database, caller.tenant_id, {
    query,
    limit,
    payloads: ['input', 'output'],
    cursorOf: (item) => item.execution_id,
  })
}
