// The entry point acta-server/testing.
import { fileURLToPath } from 'node:url'
import { CompiledQuery } from 'kysely'
import { deploy } from '../actions/deploy/deploy.ts'
import { applySchema } from '../cli/dev/apply-schema.ts'
import { startServers } from '../cli/serve/in-process.ts'
import { openDatabase } from '../db/database.ts'
import { migrate } from '../db/migrate.ts'
import { createThrowAwayDatabase, type OnClose, undoList } from '../db/throw-away-database.ts'
import { createKey, type NewKey } from '../identity/keys.ts'
import { createTenant } from '../identity/tenants.ts'
import { createDestination, type DestinationSettings } from '../outbox/destinations.ts'
import { createClient, type TestClient } from './client.ts'

export type { Execution } from '../executions/execution.ts'
export { type Answer, RefusedError, type TestClient, type Validation } from './client.ts'

export interface TestOptions {
  /** A PostgreSQL server on which to create the database. Default: TEST_DATABASE_URL, else a private one. */
  serverUrl?: string
  /** Runs after schema.sql and before the deploy: the place for your own migrations. */
  setup?(databaseUrl: string): unknown
}

/** Calls as agent `test` of tenant `test`, with the admin scope. */
export interface TestActa extends TestClient {
  url: string
  databaseUrl: string
  /** Runs one statement as the database's owner, and gives its rows. */
  query<Row = Record<string, unknown>>(text: string, values?: unknown[]): Promise<Row[]>
  /** A client with another key. Its scope is `execute` unless given. */
  as(caller: Partial<NewKey>): Promise<TestClient>
  /** Creates a destination, such as a receiver of the test's own, and gives its signing secret. */
  destination(name: string, settings: DestinationSettings & { url: string }): Promise<string>
  /** Stops everything, and drops the database and its roles. */
  close(): Promise<void>
}

/** Serves the project in `dir` from this process, on a database of its own. */
export async function startActa(dir: string | URL, options: TestOptions = {}): Promise<TestActa> {
  const { onClose, close } = undoList()
  try {
    const started = await start(dir instanceof URL ? fileURLToPath(dir) : dir, options, onClose)
    return { ...started, close }
  } catch (error) {
    // The first error is the one that explains.
    await close().catch(() => {})
    throw error
  }
}

async function start(dir: string, options: TestOptions, onClose: OnClose): Promise<Omit<TestActa, 'close'>> {
  const databaseUrl = await createThrowAwayDatabase(options.serverUrl ?? process.env.TEST_DATABASE_URL, onClose)
  const database = openDatabase({ url: databaseUrl, poolSize: 4 })
  onClose(() => database.close())
  await migrate(database)
  await applySchema(databaseUrl, dir)
  await options.setup?.(databaseUrl)
  await deploy(database, dir)
  const url = await startServers(databaseUrl, onClose)

  async function as({ tenant = 'test', agent = 'test', ...rest }: Partial<NewKey>): Promise<TestClient> {
    await createTenant(database, tenant)
    return createClient(url, (await createKey(database, { tenant, agent, ...rest })).key)
  }
  async function query<Row>(text: string, values: unknown[] = []): Promise<Row[]> {
    return (await database.kysely.executeQuery<Row>(CompiledQuery.raw(text, values))).rows
  }
  const destination: TestActa['destination'] = (name, settings) => createDestination(database, name, settings)
  return { ...(await as({ scopes: ['admin'] })), url, databaseUrl, as, query, destination }
}
