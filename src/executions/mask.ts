import { sql } from 'kysely'
import { type MarkedCall, Marks } from '../actions/schema/marks.ts'
import { masked, Secrets } from '../actions/schema/secrets.ts'
import type { Database } from '../db/database.ts'
import type { Caller } from '../identity/caller.ts'
import type { Execution, ExecutionError } from './execution.ts'

export type Viewer = Pick<Caller, 'tenant_id' | 'agent_id'>

/** An execution's secrets, with those of the executions that caused it, which can have passed theirs on. */
export interface Lineage {
  secrets: Secrets
  /** Null where only an ancestor of it is stored. */
  origin: string | null
}

/** Has no entry for an execution that is no longer stored. */
export async function readSecrets(database: Database, tenantId: string, ids: string[]): Promise<Map<string, Lineage>> {
  const found = new Map<string, Lineage>()
  if (ids.length === 0) return found
  const marks = await Marks.read(database)
  const rows = await database.asTenant(
    tenantId,
    sql<MarkedCall & { id: string; origin: string | null; is_own: boolean; is_orphan: boolean }>`
      with recursive line as (
        select id, id as next_id, null::uuid as execution_id, null::text collate "C" as action, 0 as action_version,
          null::text as origin, null::jsonb as input, null::jsonb as output, false as is_orphan
        from unnest(${[...new Set(ids)]}::uuid[]) id
        union all
        select line.id, cause.* from line, lateral (
          select parent_id, execution_id, action, action_version, origin,
            case when is_marked or is_orphan then input end, case when is_marked then output end, is_orphan
          from acta.action_executions own, lateral (
            select action = any (${marks.actions}) as is_marked,
              ${marks.actions.length > 0} and parent_id is not null and origin <> 'schedule'
                and (select true from acta.action_executions where execution_id = own.parent_id limit 1) is null as is_orphan
            offset 0) judged
          where execution_id = line.next_id limit 1) cause)
      select id, id = execution_id as is_own, is_orphan, action, action_version, origin, input, output
      from line where id = execution_id or input is not null`,
  )
  for (const row of rows) {
    const lineage = found.getOrInsertComputed(row.id, () => ({ secrets: new Secrets(), origin: null }))
    if (row.is_own) lineage.origin = row.origin
    // Retention has deleted what caused it, so any of its input can be the copy of a secret.
    if (row.is_orphan) lineage.secrets.add(row.input)
    if (row.input) marks.mask(row, lineage.secrets)
  }
  return found
}

/** These quote a value in part or changed, where no search would find it. */
const quotingCodes = new Set(['invalid_data', 'invalid_input'])

export function maskError<Fault extends ExecutionError>(error: Fault, secrets: Secrets): Fault {
  const hide = (message: string): string => (quotingCodes.has(error.code) ? masked : secrets.hide(message))
  const issues = error.errors as { path: string; message: string }[] | undefined
  const errors = issues?.map(({ path, message }) => ({ path: secrets.hide(path), message: hide(message) }))
  return { ...error, message: hide(error.message), ...(errors && { errors }) }
}

function maskOne<Item extends Execution>(execution: Item, marks: Marks, secrets: Secrets): Item {
  const { input, output } = marks.mask(execution, secrets)
  const shown = { ...execution, input, output }
  if (secrets.isEmpty) return shown
  const { error, attempt_errors, state_key, approval } = execution
  shown.input = secrets.hide(input)
  shown.output = secrets.hide(output)
  shown.error = error && maskError(error, secrets)
  shown.attempt_errors = attempt_errors.map((attempt) => maskError(attempt, secrets))
  shown.state_key = secrets.hide(state_key)
  shown.approval = approval && { ...approval, note: secrets.hide(approval.note) }
  return shown
}

/** Every item of a failed atomic batch carries the error of the one that failed. Their ids end in a counter. */
function culpritOf({ batch_id, error }: Execution): string | undefined {
  if (!batch_id || error?.item === undefined) return undefined
  const counter = Number.parseInt(batch_id.slice(-3), 16) + error.item
  return batch_id.slice(0, -3) + counter.toString(16).padStart(3, '0')
}

/** Masks the sensitive fields of one tenant's executions, and their copies. Those of `exceptAgent` stay clear. */
export async function maskExecutions<Item extends Execution>(
  database: Database,
  tenantId: string,
  executions: Item[],
  exceptAgent?: string,
): Promise<Item[]> {
  const others = executions.filter(({ caller_id }) => caller_id !== exceptAgent)
  if (others.length === 0) return executions
  const marks = await Marks.read(database)
  if (marks.actions.length === 0) return executions
  const caused = others.filter(({ parent_id, origin }) => parent_id && origin !== 'schedule')
  const sources = [
    ...caused.map(({ execution_id }) => execution_id),
    ...others.flatMap((item) => culpritOf(item) ?? []),
  ]
  const inherited = await readSecrets(database, tenantId, sources)
  return executions.map((execution) => {
    if (execution.caller_id === exceptAgent) return execution
    const lineage = inherited.get(culpritOf(execution) ?? execution.execution_id)
    if (!lineage && !marks.has(execution.action)) return execution
    const secrets = new Secrets()
    secrets.include(lineage?.secrets)
    return maskOne(execution, marks, secrets)
  })
}

/** As a key may see them: only its own agent's are clear, whatever its scopes. */
export function maskExecutionsFor<Item extends Execution>(
  database: Database,
  viewer: Viewer,
  executions: Item[],
): Promise<Item[]> {
  return maskExecutions(database, viewer.tenant_id, executions, viewer.agent_id)
}

export async function maskExecutionFor(database: Database, viewer: Viewer, execution: Execution): Promise<Execution> {
  return (await maskExecutionsFor(database, viewer, [execution]))[0] as Execution
}
