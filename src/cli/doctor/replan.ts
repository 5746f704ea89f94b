import { randomUUID } from 'node:crypto'
import { sql } from 'kysely'
import { quoteName } from '../../actions/compile/code.ts'
import { findType, type Type } from '../../actions/deploy/catalog.ts'
import type { CheckedStatements, StoredStatement } from '../../actions/deploy/checked-statements.ts'
import { memoize } from '../../actions/deploy/memoize.ts'
import { probe } from '../../actions/deploy/probe.ts'
import { runScript, type Transaction } from '../../actions/deploy/transaction.ts'
import { UserError } from '../../base/user-error.ts'
import type { Database } from '../../db/database.ts'
import { sqlState } from '../../db/faults.ts'
import { readRoles } from '../../db/roles.ts'

export interface Replanned {
  name: string
  plans: { statement: string; plan: string[] }[]
  /** The first statement that did not pass. `locked`: a lock on a table kept it from being checked. */
  fault?: { statement: string; message: string; locked: boolean }
}

/** Plans each live action's statements as deploy did. Nothing is run, and each transaction is read-only. */
export async function replanActions({ kysely }: Database): Promise<Replanned[]> {
  const { action_role } = await readRoles(kysely)
  const { rows } = await sql<{ name: string; checked: CheckedStatements }>`
    select name, checked from acta.current_actions where removed_at is null order by name`.execute(kysely)
  const results: Replanned[] = []
  for (const { name, checked } of rows) {
    const result: Replanned = { name, plans: [] }
    let statement = ''
    try {
      await kysely.transaction().execute(async (trx) => {
        await openAsAction(trx, action_role, checked.search_path)
        const typeOf = memoize((type: string) => findType(trx, type))
        for (const stored of checked.statements) {
          statement = stored.text
          result.plans.push({ statement, plan: await replan(trx, stored, typeOf) })
        }
      })
    } catch (error) {
      if (!(error instanceof UserError) && !sqlState(error)) throw error
      result.fault = { statement, message: (error as Error).message, locked: sqlState(error) === '55P03' }
    }
    results.push(result)
  }
  return results
}

function openAsAction(trx: Transaction, role: string, searchPath: string): Promise<void> {
  return runScript(
    trx,
    'set transaction read only',
    "set local lock_timeout = '500ms'",
    'set local plan_cache_mode = force_generic_plan',
    // A policy may cast these. Zeros are a valid uuid and integer too.
    `set local app.tenant_id = '${'0'.repeat(32)}'`,
    `set local app.agent_id = '${'0'.repeat(32)}'`,
    `set local search_path = ${searchPath}`,
    `set local role ${quoteName(role)}`,
  )
}

async function replan(
  trx: Transaction,
  { text, types: typeNames, plannable, columns }: StoredStatement,
  typeOf: (name: string) => Promise<Type>,
): Promise<string[]> {
  const types: Type[] = []
  for (const name of typeNames) types.push(await typeOf(name))
  const plan = plannable ? await explain(trx, text, types) : []

  const present = new Set<string>()
  for (const { name, dataTypeID } of (await probe(trx, text, types)).fields) {
    present.add(`${name} ${(await typeOf(String(dataTypeID))).base}`)
  }
  const lost = columns.find(({ name, type }) => !present.has(`${name} ${type}`))
  if (lost) throw new UserError(`the result no longer has a column "${lost.name}" of type ${lost.type}`)
  return plan
}

async function explain(trx: Transaction, text: string, types: Type[]): Promise<string[]> {
  const name = quoteName(`acta_${randomUUID()}`)
  const [declared, passed] = [types.map(({ base }) => base), types.map(() => 'null')].map((list) =>
    list.length > 0 ? `(${list})` : '',
  )
  await runScript(trx, `prepare ${name} ${declared} as ${text}`)
  const { rows } = await sql.raw<{ 'QUERY PLAN': string }>(`explain execute ${name} ${passed}`).execute(trx)
  await runScript(trx, `deallocate ${name}`)
  return rows.map((row) => row['QUERY PLAN'])
}
