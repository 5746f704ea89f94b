import { randomUUID } from 'node:crypto'
import { sql } from 'kysely'
import { UserError } from '../../base/user-error.ts'
import type { Analysis } from '../compile/analyse.ts'
import { quoteName } from '../compile/code.ts'
import type { Checked, LiveSchema } from '../compile/live-schema.ts'
import { findRelationOid, findType, type Type } from './catalog.ts'
import { describe } from './describe.ts'
import { type PlanNode, preferIndexes, refuseLargeScans } from './large-scans.ts'
import { memoize } from './memoize.ts'
import type { Privileges } from './privileges.ts'
import { attempt, runScript, type Transaction } from './transaction.ts'

export function openLiveSchema(trx: Transaction, role: string, privileges: Privileges): LiveSchema {
  const typeOf = memoize(async (name: string): Promise<Type> => {
    const type = await findType(trx, name)
    await privileges.allowSchema(type.schema)
    return type
  })

  async function typesOf(names: string[]): Promise<Type[]> {
    const types: Type[] = []
    for (const name of names) types.push(await typeOf(name))
    return types
  }

  async function check(text: string, typeNames: string[], analysis: Analysis): Promise<Checked> {
    const mayWrite = await privileges.allowStatement(analysis)
    const types = await typesOf(typeNames)
    // PL/pgSQL checks nothing until it runs, and PREPARE alone misses privileges and the targets of ON CONFLICT.
    if (analysis.kind !== 'utility') await plan(trx, role, text, types)
    const oids = types.map(({ oid }) => oid)
    const fields = await attempt(trx, () => describe(trx, text, oids))

    const columns: Checked['columns'] = []
    for (const field of fields) columns.push({ name: field.name, type: (await typeOf(String(field.dataTypeID))).base })
    return { columns, mayWrite }
  }

  return {
    check: memoize(check),
    findType: typeOf,
    findRelation: memoize((name: string) => findRelationOid(trx, name)),
    requireIndexes: memoize(async (text: string, typeNames: string[]) =>
      refuseLargeScans(trx, await plan(trx, role, text, await typesOf(typeNames), preferIndexes)),
    ),
  }
}

function plan(trx: Transaction, role: string, text: string, types: Type[], settings: string[] = []): Promise<PlanNode> {
  const name = quoteName(`acta_${randomUUID()}`)
  const list = (item: (type: Type) => string): string => (types.length > 0 ? `(${types.map(item).join(', ')})` : '')
  return attempt(trx, async () => {
    const prepare = `prepare ${name} ${list(({ base }) => base)} as ${text}`
    await runScript(trx, `set local role ${quoteName(role)}`, ...settings, prepare)
    const explain = `explain (verbose, costs off, format json) execute ${name} ${list(() => 'null')}`
    const { rows } = await sql.raw<{ 'QUERY PLAN': [{ Plan: PlanNode }] }>(explain).execute(trx)
    // Gives up the role, the settings, and the locks that planning took on the user's tables.
    await runScript(trx, `deallocate ${name}`, 'rollback to attempt')
    return rows[0]?.['QUERY PLAN'][0].Plan as PlanNode
  }).catch(async (error: unknown) => {
    if (error instanceof UserError) await deallocate(trx, name)
    throw error
  })
}

/** A prepared statement outlives the rollback that follows a failed EXPLAIN. */
async function deallocate(trx: Transaction, name: string): Promise<void> {
  const { rows } = await sql`select from pg_prepared_statements where quote_ident(name) = ${name}`.execute(trx)
  if (rows.length > 0) await runScript(trx, `deallocate ${name}`)
}
