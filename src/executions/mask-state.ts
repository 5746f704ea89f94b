import { isDeepStrictEqual } from 'node:util'
import { sql } from 'kysely'
import { Marks } from '../actions/schema/marks.ts'
import { masked } from '../actions/schema/secrets.ts'
import type { Database } from '../db/database.ts'
import type { StateMask } from '../states/operations.ts'
import { readSecrets, type Viewer } from './mask.ts'

type Data = Record<string, unknown>

interface Change {
  execution_id: string
  action: string
  caller_id: string
  patch: Data
}

/** Masks each transition's patch by the secrets of the execution that made it. Those of `exceptAgent` stay clear. */
async function maskPatches<Item extends Change>(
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

/** For a preview. What the caller's own run would change stays clear. */
export async function maskStateChange<Step extends { state_key: string; before: Data | null; after: Data | null }>(
  database: Database,
  { tenant_id, agent_id }: Viewer,
  change: Step,
): Promise<Step> {
  const { state_key, before, after } = change
  if (!before || !after) return change
  const latest = { state_key, version: Number.MAX_SAFE_INTEGER, state_data: before }
  const shown = await maskStateData(database, tenant_id, latest, agent_id)
  const changed = Object.entries(after).filter(([key, value]) => !isDeepStrictEqual(value, before[key]))
  return { ...change, before: shown, after: { ...shown, ...Object.fromEntries(changed) } }
}

/** A hash covers the whole state, so with it a short secret could be found by trying each value. */
async function hidesHashes(database: Database, viewer: Viewer, stateKey: string): Promise<boolean> {
  const { actions } = await Marks.read(database)
  if (actions.length === 0) return false
  const found = await database.asTenant(
    viewer.tenant_id,
    sql`select from acta.state_transitions
      where state_key = ${stateKey} and action = any (${actions}) and caller_id <> ${viewer.agent_id} limit 1`,
  )
  return found.length > 0
}

export function stateMaskFor(database: Database, viewer: Viewer): StateMask {
  const { tenant_id, agent_id } = viewer
  return {
    async state(state) {
      const state_data = await maskStateData(database, tenant_id, state, agent_id)
      const isHidden =
        !isDeepStrictEqual(state_data, state.state_data) || (await hidesHashes(database, viewer, state.state_key))
      return { ...state, state_data, state_hash: isHidden ? masked : state.state_hash }
    },
    patches: (changes) => maskPatches(database, tenant_id, changes, agent_id),
    async transitions(stateKey, transitions) {
      const shown = await maskPatches(database, tenant_id, transitions, agent_id)
      if (isDeepStrictEqual(shown, transitions) && !(await hidesHashes(database, viewer, stateKey))) return shown
      return shown.map((item) => ({ ...item, from_hash: item.from_hash && masked, to_hash: masked }))
    },
  }
}
