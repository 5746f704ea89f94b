import { createHash } from 'node:crypto'
import { sql } from 'kysely'
import { stringifyJson } from '../../base/json.ts'
import type { Roles } from '../../db/roles.ts'
import type { CompiledAction } from '../compile/compile-action.ts'
import { createActionFunction } from './functions.ts'
import type { DeployedAction } from './report.ts'
import type { Transaction } from './transaction.ts'

export interface CurrentVersion {
  version: number
  definition_hash: string
  removed_at: Date | null
}

export async function readCurrentVersions(trx: Transaction): Promise<Map<string, CurrentVersion>> {
  const rows = await trx
    .selectFrom('acta.current_actions as current')
    .innerJoin('acta.actions as stored', 'stored.action_id', 'current.action_id')
    .select(['current.name', 'current.removed_at', 'stored.version', 'stored.definition_hash'])
    .orderBy('current.name')
    .execute()
  return new Map(rows.map((row) => [row.name, row]))
}

/** Makes `action` the one that accepts calls, as a new version if it differs from `current`. */
export async function storeVersion(
  trx: Transaction,
  { roles, searchPath }: { roles: Roles; searchPath: string },
  action: CompiledAction,
  current: CurrentVersion | undefined,
): Promise<DeployedAction> {
  const { row, body } = action
  const { name } = row
  const hash = createHash('sha256')
    .update(stringifyJson([action, searchPath]))
    .digest('hex')
  if (current?.definition_hash === hash) {
    if (!current.removed_at) return { name, version: current.version, status: 'unchanged' }
    await trx.updateTable('acta.current_actions').set({ removed_at: null }).where('name', '=', name).execute()
    return { name, version: current.version, status: 'restored' }
  }

  const stored = await trx
    .insertInto('acta.actions')
    .values({
      ...row,
      input_schema: sql`${stringifyJson(row.input_schema)}`,
      output_schema: sql`${row.output_schema && stringifyJson(row.output_schema)}`,
      contract: sql`${stringifyJson(row.contract)}`,
      version: sql`(select coalesce(max(version), 0) + 1 from acta.actions where name = ${name})`,
      definition_hash: hash,
    })
    .returning(['action_id', 'name', 'version'])
    .executeTakeFirstOrThrow()
  await createActionFunction(trx, roles, stored, body, searchPath)
  const pointer = { action_id: stored.action_id, removed_at: null, concurrency: row.contract.concurrency ?? null }
  await trx
    .insertInto('acta.current_actions')
    .values({ name, ...pointer })
    .onConflict((conflict) => conflict.column('name').doUpdateSet(pointer))
    .execute()
  return { name, version: stored.version, status: current ? 'updated' : 'created' }
}

export async function removeActions(trx: Transaction, names: string[]): Promise<void> {
  await sql`update acta.current_actions set removed_at = now() where name = any(${names})`.execute(trx)
}
