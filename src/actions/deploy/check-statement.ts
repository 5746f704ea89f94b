import { randomUUID } from 'node:crypto'
import { sql } from 'kysely'
import { UserError } from '../../base/user-error.ts'
import type { Analysis } from '../compile/analyse.ts'
import { quoteName } from '../compile/code.ts'
import type { Checked, LiveSchema } from '../compile/live-schema.ts'
import { findType, type Type } from './catalog.ts'
import { describe } from './describe.ts'
import { memoize } from './memoize.ts'
import type { Privileges } from './privileges.ts'
import { attempt, runScript, type Transaction } from './transaction.ts'

export function openLiveSchema(trx: Transaction, role: string, privileges: Privileges): LiveSchema {
  const typeOf = memoize(async (name: string): Promise<Type> => {
    const type = await findType(trx, name)
    await privileges.allowSchema(type.schema)
    return type
  })

  async function check(text: string, typeNames: string[], analysis: Analysis): Promise<Checked> {
    const mayWrite = await privileges.allowStatement(analysis)
    const types: Type[] = []
    for (const name of typeNames) types.push(await typeOf(name))

    const oids = types.map(({ oid }) => oid)
    const name = quoteName(`acta_${randomUUID()}`)
    const fields = await attempt(trx, async () => {
      if (analysis.kind !== 'utility') await plan(trx, role, name, text, types)
      return describe(trx, text, oids)
    }).catch(async (error: unknown) => {
      if (error instanceof UserError) await deallocate(trx, name)
      throw error
    })

    const columns: Checked['columns'] = []
    for (const field of fields) columns.push({ name: field.name, type: (await typeOf(String(field.dataTypeID))).base })
    return { columns, mayWrite }
  }

  return { check: memoize(check), findType: typeOf }
}

/** PL/pgSQL checks nothing until it runs, and PREPARE alone misses privileges and the targets of ON CONFLICT. */
function plan(trx: Transaction, role: string, name: string, text: string, types: Type[]): Promise<void> {
  const list = (item: (type: Type) => string): string => (types.length > 0 ? `(${types.map(item).join(', ')})` : '')
  return runScript(
    trx,
    `set local role ${quoteName(role)}`,
    `prepare ${name} ${list(({ base }) => base)} as ${text}`,
    `explain (costs off) execute ${name} ${list(() => 'null')}`,
    `deallocate ${name}`,
    // Gives up the role, and the locks that planning took on the user's tables.
    'rollback to attempt',
  )
}

/** A prepared statement outlives the rollback that follows a failed EXPLAIN. */
async function deallocate(trx: Transaction, name: string): Promise<void> {
  const { rows } = await sql`select from pg_prepared_statements where quote_ident(name) = ${name}`.execute(trx)
  if (rows.length > 0) await runScript(trx, `deallocate ${name}`)
}
