import { sql } from 'kysely'
import { Marks } from '../actions/schema/marks.ts'
import { masked } from '../actions/sensitive.ts'
import type { Database } from '../db/database.ts'
import { readSecrets } from './mask.ts'

type Data = Record<string, unknown>

interface Change {
  execution_id: string
  action: string
  caller_id: string
  patch: Data
}

/** Masks each transition's patch by the secrets of the execution that made it. Those of `exceptAgent` stay clear. */
export async function maskPatches<Item extends Change>(
  database: Database,
  tenantId: string,
  changes: Item[],
  exceptAgent?: string,
): Promise<Item[]> {
  const ids = changes.filter(({ caller_id }) => caller_id !== exceptAgent).map(({ execution_id }) => execution_id)
  if (ids.length === 0) return changes
  const marks = await Marks.read(database)
  if (marks.actions.length === 0) return changes
  const lineages = await readSecrets(database, tenantId, ids)
  return changes.map((change) => {
    if (change.caller_id === exceptAgent) return change
    const lineage = lineages.get(change.execution_id)
    // What to look for is unknown: the execution is deleted, or it puts back the values of an earlier one.
    const isOpaque = marks.has(change.action) && (!lineage || lineage.origin === 'rollback')
    const fields = Object.entries(change.patch).map(([key, value]) => {
      if (isOpaque && key !== 'step') return [key, masked]
      return [key, lineage ? lineage.secrets.hide(value) : value]
    })
    return { ...change, patch: Object.fromEntries(fields) }
  })
}

/** Masks a state's data at a version: each field as the patch that last set it is masked. */
export async function maskStateData(
  database: Database,
  tenantId: string,
  { state_key, version, state_data }: { state_key: string; version: number; state_data: Data },
  exceptAgent?: string,
): Promise<Data> {
  if ((await Marks.read(database)).actions.length === 0) return state_data
  const writers = await database.asTenant(
    tenantId,
    sql<Omit<Change, 'patch'> & { field: string }>`
      select field, writer.* from unnest(${Object.keys(state_data)}::text[]) field, lateral (
        select execution_id, action, caller_id from acta.state_transitions
        where state_key = ${state_key} and version <= ${version} and patch ? field order by version desc limit 1) writer`,
  )
  const changes = writers.map(({ field, ...writer }) => ({ ...writer, patch: { [field]: state_data[field] } }))
  const shown = await maskPatches(database, tenantId, changes, exceptAgent)
  return { ...state_data, ...Object.fromEntries(shown.flatMap(({ patch }) => Object.entries(patch))) }
}
