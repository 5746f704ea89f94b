import { sql } from 'kysely'
import { stringifyJson } from '../../base/json.ts'
import type { Column, LiveSchema } from '../compile/live-schema.ts'
import type { Transaction } from './transaction.ts'

export interface StoredStatement {
  text: string
  /** Of $1, $2 and so on. */
  types: string[]
  /** False for a statement that EXPLAIN does not take. */
  plannable: boolean
  columns: Column[]
}

/** What an action's latest deploy checked, kept so that it can be checked again without the project's files. */
export interface CheckedStatements {
  search_path: string
  statements: StoredStatement[]
}

/** A `schema` for compiling one action, and a way to store what was asked of it. */
export function recordStatements(
  trx: Transaction,
  live: LiveSchema,
  searchPath: string,
): { schema: LiveSchema; store(action: string): Promise<void> } {
  const statements = new Map<string, StoredStatement>()
  const check: LiveSchema['check'] = async (...given) => {
    const [text, types, { kind }] = given
    const checked = await live.check(...given)
    statements.set(`${types} ${text}`, { text, types, plannable: kind !== 'utility', columns: checked.columns })
    return checked
  }
  async function store(action: string): Promise<void> {
    const checked: CheckedStatements = { search_path: searchPath, statements: [...statements.values()] }
    const json = stringifyJson(checked)
    await sql`
      update acta.current_actions set checked = ${json} where name = ${action} and checked is distinct from ${json}
    `.execute(trx)
  }
  return { schema: { ...live, check }, store }
}
