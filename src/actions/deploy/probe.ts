import { CompiledQuery } from 'kysely'
import pg from 'pg'
import type { Type } from './catalog.ts'
import type { Transaction } from './transaction.ts'

export interface Probed {
  /** The statement's columns. */
  fields: pg.FieldDef[]
  /** What the trial last selected, as text. */
  value: string
}

class ProbeQuery extends pg.Query {
  readonly probed: Probed = { fields: [], value: '' }

  constructor(text: string, types: Type[], trial: string[], done: (error: Error | undefined) => void) {
    super(text, done)
    this.submit = (connection) => {
      const run = (statement: string): void => {
        connection.parse({ name: '', text: statement, types: [] }, true)
        connection.bind({}, true)
        connection.execute({}, true)
      }
      connection.stream.cork()
      // Rolling back gives up the trial's role and settings, and the locks that it took on the user's tables.
      for (const statement of ['savepoint attempt', ...trial, 'rollback to attempt']) run(statement)
      connection.parse({ name: '', text, types: types.map(({ oid }) => String(oid)) }, true)
      connection.describe({ type: 'S', name: '' }, true)
      run('release attempt')
      connection.sync()
      connection.stream.uncork()
    }
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.probed.fields = fields
  }

  handleDataRow({ fields: [value] }: { fields: [string] }): void {
    this.probed.value = value
  }

  handleCommandComplete(): void {}
}

/**
 * In one round trip, runs the `trial` statements and undoes them, and asks for the columns of `text` without running
 * it. Before PostgreSQL 16, SQL itself has no way to ask that.
 */
export function probe(trx: Transaction, text: string, types: Type[], trial: string[] = []): Promise<Probed> {
  return new Promise((resolve, reject) => {
    const query: ProbeQuery = new ProbeQuery(text, types, trial, (error) =>
      error ? reject(error) : resolve(query.probed),
    )
    // Kysely hands the text straight to pg, which takes a query object in its place.
    trx.executeQuery(CompiledQuery.raw(query as unknown as string)).catch(reject)
  })
}
