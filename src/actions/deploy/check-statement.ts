import { randomUUID } from 'node:crypto'
import { sql } from 'kysely'
import { UserError } from '../../base/user-error.ts'
import type { Analysis } from '../compile/analyse.ts'
import { quoteName } from '../compile/code.ts'
import type { Checked, LiveSchema } from '../compile/live-schema.ts'
import { findRelationOid, findType, type Type } from './catalog.ts'
import { type PlanNode, preferIndexes, refuseLargeScans } from './large-scans.ts'
import { memoize } from './memoize.ts'
import type { Privileges } from './privileges.ts'
import { type Probed, probe } from './probe.ts'
import { runScript, type Transaction, undoOnError } from './transaction.ts'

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
    const { fields } = await (analysis.kind === 'utility'
      ? undoOnError(trx, () => probe(trx, text, types))
      : plan(trx, role, text, types))

    const columns: Checked['columns'] = []
    for (const field of fields) columns.push({ name: field.name, type: (await typeOf(String(field.dataTypeID))).base })
    return { columns, mayWrite }
  }

  return {
    check: memoize(check),
    findType: typeOf,
    findRelation: memoize((name: string) => findRelationOid(trx, name)),
    requireIndexes: memoize(async (text: string, typeNames: string[]) => {
      const { value } = await plan(trx, role, text, await typesOf(typeNames), preferIndexes)
      await refuseLargeScans(trx, (JSON.parse(value) as [{ Plan: PlanNode }])[0].Plan)
    }),
  }
}

/** PL/pgSQL checks nothing until it runs, and PREPARE alone misses privileges and the targets of ON CONFLICT. */
function plan(trx: Transaction, role: string, text: string, types: Type[], settings: string[] = []): Promise<Probed> {
  const name = quoteName(`acta_${randomUUID()}`)
  const list = (item: (type: Type) => string): string => (types.length > 0 ? `(${types.map(item).join(', ')})` : '')
  const trial = [
    `set local role ${quoteName(role)}`,
    ...settings,
    `prepare ${name} ${list(({ base }) => base)} as ${text}`,
    `explain (verbose, costs off, format json) execute ${name} ${list(() => 'null')}`,
    `deallocate ${name}`,
  ]
  return undoOnError(trx, () => probe(trx, text, types, trial)).catch(async (error: unknown) => {
    if (error instanceof UserError) await deallocate(trx, name)
    throw error
  })
}

/** A prepared statement outlives the rollback that follows a failed EXPLAIN. */
async function deallocate(trx: Transaction, name: string): Promise<void> {
  const { rows } = await sql`select from pg_prepared_statements where quote_ident(name) = ${name}`.execute(trx)
  if (rows.length > 0) await runScript(trx, `deallocate ${name}`)
}
