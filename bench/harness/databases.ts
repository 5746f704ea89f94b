import { randomBytes } from 'node:crypto'
import pg from 'pg'

export interface Database extends AsyncDisposable {
  name: string
  url: string
}

export interface Session extends AsyncDisposable {
  run(text: string, values?: unknown[]): Promise<void>
  /** The first row, whose shape the caller vouches for. */
  row<Row>(text: string, values?: unknown[]): Promise<Row>
}

export async function openSession(url: string): Promise<Session> {
  const client = new pg.Client({ connectionString: url })
  // The next query reports a lost connection; unheard, the event would end the process before it has cleaned up.
  client.on('error', () => {})
  await client.connect()
  return {
    async run(text, values) {
      await client.query(text, values)
    },
    row: async (text, values) => (await client.query(text, values)).rows[0],
    [Symbol.asyncDispose]: () => client.end(),
  }
}

/** A database of the run's own, empty or a copy of another. Disposal drops it. */
export async function createDatabase(serverUrl: string, template?: Database): Promise<Database> {
  const name = `bench_${randomBytes(6).toString('hex')}`
  await using server = await openSession(serverUrl)
  // This strategy ends with a checkpoint, so no measurement pays for the writes of the one before it.
  await server.run(`create database ${name} template ${template?.name ?? 'template0'} strategy file_copy`)
  const url = new URL(serverUrl)
  url.pathname = name
  return {
    name,
    url: url.href,
    async [Symbol.asyncDispose]() {
      await using session = await openSession(serverUrl)
      await session.run(`drop database ${name} with (force)`)
    },
  }
}

/** What autovacuum would soon do, so that it does not do it during some measurements and not others. */
export async function vacuumFilledTables(session: Session): Promise<void> {
  const { tables } = await session.row<{ tables: string }>(
    `select string_agg(relid::regclass::text, ', ') as tables from pg_stat_user_tables where pg_relation_size(relid) > 8192`,
  )
  await session.run(`vacuum (analyze) ${tables}`)
}
