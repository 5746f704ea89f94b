import { CompiledQuery } from 'kysely'
import pg from 'pg'
import type { Transaction } from './transaction.ts'

/** Asks for a statement's columns without running it. Before PostgreSQL 16, SQL itself has no way to. */
class DescribeQuery extends pg.Query {
  readonly #text: string
  readonly #types: number[]

  constructor(text: string, types: number[], done: (error: Error | undefined, result: pg.QueryResult) => void) {
    super(text, done as () => void)
    this.#text = text
    this.#types = types
  }

  override submit = (connection: pg.Connection): void => {
    connection.parse({ name: '', text: this.#text, types: this.#types.map(String) }, true)
    connection.describe({ type: 'S', name: '' }, true)
    connection.sync()
  }
}

export function describe(trx: Transaction, text: string, types: number[]): Promise<pg.FieldDef[]> {
  return new Promise((resolve, reject) => {
    const query = new DescribeQuery(text, types, (error, result) => (error ? reject(error) : resolve(result.fields)))
    // Kysely hands the text straight to pg, which takes a query object in its place.
    trx.executeQuery(CompiledQuery.raw(query as unknown as string)).catch(reject)
  })
}
