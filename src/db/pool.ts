import pg from 'pg'
import { clientConfig } from './client-config.ts'
import { type Primary, primaryOf } from './primary.ts'

/** Connections to whichever of the URL's hosts is the primary. */
export class Pool {
  readonly #primary: Primary
  readonly #pool: pg.Pool
  readonly #idle = new Set<pg.PoolClient>()

  constructor(url: string, size: number) {
    const primary = primaryOf(url)
    this.#primary = primary
    class WatchedClient extends pg.Client {
      constructor(config?: pg.ClientConfig) {
        super(config)
        // A broken connection also fails its queries, which is where it is handled. Unheard, the event ends the process.
        this.on('error', () => primary.doubt())
        primary.watch(this, config?.connectionString as string)
      }
    }
    // Connections are kept for long, because a new one must compile every function and plan again.
    this.#pool = new pg.Pool({ ...clientConfig(url), Client: WatchedClient, max: size, idleTimeoutMillis: 300_000 })
    this.#pool.on('error', () => {})
    this.#pool.on('acquire', (client) => this.#idle.delete(client))
    this.#pool.on('remove', (client) => this.#idle.delete(client))
    this.#pool.on('release', (broken, client) => (broken ? primary.doubt() : this.#idle.add(client)))
  }

  /** Kysely asks for these. */
  get options(): pg.PoolOptions {
    return this.#pool.options
  }

  async connect(): Promise<pg.PoolClient> {
    this.options.connectionString = await this.#primary.url()
    try {
      return await this.#pool.connect()
    } catch (error) {
      this.#primary.doubt()
      throw error
    }
  }

  /** Ends a silent connection, and the idle ones: each would otherwise have to be found silent in its turn. */
  abandon(silent: pg.PoolClient): void {
    for (const client of [silent, ...this.#idle]) {
      client.connection.stream.destroy(new Error('The database stopped answering.'))
    }
  }

  end(): Promise<void> {
    return this.#pool.end()
  }
}
