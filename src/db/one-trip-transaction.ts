import type { CompiledQuery } from 'kysely'
import pg from 'pg'

type Done = (error: Error | undefined, result: { rows: unknown[] }) => void

/**
 * BEGIN, Acta's own setup statements, one query and COMMIT, as one write and one answer. A process that freezes holds
 * no locks, since its COMMIT has already left. pg's own pipelining answers each statement apart, and each answer
 * wakes both sides, which costs more than the statements do.
 */
class OneTripTransaction extends pg.Query {
  constructor(opening: string[], { sql, parameters }: CompiledQuery, done: Done) {
    super(sql, done)
    const values = parameters.map((value) => prepareValue(value))
    this.submit = (connection) => {
      const send = (text: string, values?: BoundValue[]): void => {
        connection.parse({ text, name: '', types: [] }, true)
        connection.bind({ values }, true)
        if (values) connection.describe({ type: 'P' }, true)
        connection.execute({}, true)
      }
      connection.stream.cork()
      for (const statement of opening) send(statement)
      send(sql, values)
      send('commit')
      // After an error the server skips to this.
      connection.sync()
      connection.stream.uncork()
    }
  }

  /** Keeps pg from starting a new result for each statement: only the query has one. */
  handleCommandComplete(): void {}
}

type BoundValue = string | Buffer | null
const { prepareValue } = Reflect.get(pg, 'utils') as { prepareValue(value: unknown): BoundValue }

/** Resolves only after the commit, since rows can arrive before a commit that fails. After an error, roll back. */
export function runInOneTrip<Row>(client: pg.PoolClient, opening: string[], query: CompiledQuery): Promise<Row[]> {
  return new Promise((resolve, reject) => {
    const done: Done = (error, result) => (error ? reject(error) : resolve(result.rows as Row[]))
    client.query(new OneTripTransaction(opening, query, done))
  })
}
