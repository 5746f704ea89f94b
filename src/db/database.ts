import { type Compilable, CompiledQuery, Kysely, PostgresDialect, type RawBuilder } from 'kysely'
import pg from 'pg'
import { ConnectionFault, endsConnection } from './faults.ts'
import { runInOneTrip } from './one-trip-transaction.ts'
import { Pool } from './pool.ts'
import type { Roles } from './roles.ts'
import type { Tables } from './tables.ts'

export type Query<Row> = Compilable<Row> | RawBuilder<Row>

export interface TransactionOptions {
  mode?: 'read committed' | 'serializable' | 'serializable read only'
  /** Acta's own statements, run first as the connecting user. They must take no snapshot. */
  setup?: string[]
  /** One of Acta's own statements, which returns nothing. It commits first, in the same round trip, and is not flushed. */
  before?: string
  /** How long the statement may run. */
  timeoutMs?: number
  /** How long `setup` may wait. */
  setupMs?: number
}

/** For whom a statement runs. Policies read these as `acta.tenant_id`, `acta.agent_id` and `acta.scopes`. */
export interface Principal {
  tenant_id: string
  agent_id: string
  scopes: readonly string[]
}

export interface DatabaseOptions {
  url: string
  poolSize?: number
}

/** How long after the server's own timeout a silent connection is given up. */
const silenceMs = 3000
const defaultTimeoutMs = 5000
const maintenanceMs = 30_000
const beginUnflushed = ['begin isolation level read committed', 'set local synchronous_commit = off']

/**
 * The API and the worker use only `asEngine`, `asTenant` and `asAgent`. Each is one transaction in one round trip, under a role
 * that cannot bypass row-level security, and leaves nothing set on the connection.
 */
export class Database {
  /** Runs as the connecting user: for the command line, and for building queries. */
  readonly kysely: Kysely<Tables>
  readonly #pool: Pool
  readonly #checked = new WeakSet<pg.PoolClient>()
  #roles: Roles | undefined

  constructor({ url, poolSize = 10 }: DatabaseOptions) {
    this.#pool = new Pool(url, poolSize)
    this.kysely = new Kysely({ dialect: new PostgresDialect({ pool: this.#pool }) })
  }

  asEngine<Row>(query: Query<Row>, options: TransactionOptions = {}): Promise<Row[]> {
    return this.#transact('engine_role', query, options)
  }

  asTenant<Row>(tenantId: string, query: Query<Row>): Promise<Row[]> {
    return this.#transact('tenant_role', query, { setup: [`set local acta.tenant_id = ${pg.escapeLiteral(tenantId)}`] })
  }

  /** For the tables whose policies tell a tenant's agents apart. `acta.scopes` is the text of an array. */
  asAgent<Row>(principal: Principal, query: Query<Row>, options: TransactionOptions = {}): Promise<Row[]> {
    const { tenant_id, agent_id, scopes } = principal
    const settings = Object.entries({ tenant_id, agent_id, scopes: `{${scopes.join()}}` })
    const setup = settings.map(([name, value]) => `set local acta.${name} = ${pg.escapeLiteral(value)}`)
    return this.#transact('tenant_role', query, { ...options, setup: [...setup, ...(options.setup ?? [])] })
  }

  /** Runs a statement that only the tables' owner may, outside any transaction. */
  async maintain(statement: string): Promise<void> {
    await this.#withConnection(maintenanceMs, (client) => client.query(statement))
  }

  async close(): Promise<void> {
    await this.#pool.end()
  }

  #transact<Row>(role: keyof Roles, query: Query<Row>, options: TransactionOptions): Promise<Row[]> {
    const { mode = 'read committed', setup = [], before, timeoutMs = defaultTimeoutMs, setupMs = 0 } = options
    const compiled = (query as RawBuilder<Row>).compile(this.kysely)
    return this.#withConnection(setupMs + timeoutMs, async (client) => {
      if (!this.#checked.has(client)) await this.#awaitStandby(client)
      this.#roles ??= (await client.query<Roles>('select * from acta.installation')).rows[0] as Roles
      const bounds = [
        `set local statement_timeout = ${timeoutMs}`,
        `set local role ${pg.escapeIdentifier(this.#roles[role])}`,
      ]
      const opening = [`begin isolation level ${mode}`, ...setup, ...bounds]
      if (before) opening.unshift(...beginUnflushed, ...bounds, before, 'commit')
      return runInOneTrip<Row>(client, opening, compiled)
    })
  }

  /** A new connection may be to a server that has restarted. See `acta.await_standby`. */
  async #awaitStandby(client: pg.PoolClient): Promise<void> {
    const opening = ['begin isolation level read committed', `set local statement_timeout = ${silenceMs}`]
    await runInOneTrip(client, opening, CompiledQuery.raw('select acta.await_standby()')).catch((cause: unknown) => {
      throw new ConnectionFault(cause, false)
    })
    this.#checked.add(client)
  }

  async #withConnection<Result>(expectedMs: number, use: (client: pg.PoolClient) => Promise<Result>): Promise<Result> {
    const client = await this.#pool.connect().catch((cause: unknown) => {
      throw new ConnectionFault(cause, false)
    })
    const deadline = setTimeout(() => this.#pool.abandon(client), expectedMs + silenceMs)
    let broken = false
    try {
      return await use(client)
    } catch (error) {
      const lost = endsConnection(error)
      broken =
        lost ||
        (await client.query('rollback').then(
          () => false,
          () => true,
        ))
      throw lost && !(error instanceof ConnectionFault) ? new ConnectionFault(error, true) : error
    } finally {
      clearTimeout(deadline)
      client.release(broken)
    }
  }
}

export function openDatabase(options: DatabaseOptions): Database {
  return new Database(options)
}
