import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'kysely'
import pg from 'pg'
import type { FaultLog } from '../base/log.ts'
import { clientConfig } from './client-config.ts'
import type { Database } from './database.ts'
import { type Primary, primaryOf } from './primary.ts'

const probeEveryMs = 5000
const probeTimeoutMs = 3000
const longestBackoffMs = 5000

/** A name that other users of the database cannot guess, so they can neither listen on it nor forge a message. */
export function privateChannel(): string {
  return `acta_${randomBytes(12).toString('hex')}`
}

/** One LISTEN connection. Notifications only shorten a wait: every subscriber polls too, faster while not `healthy`. */
export class Listener {
  healthy: boolean = false
  readonly #primary: Primary
  readonly #database: Database
  readonly #faults: FaultLog
  readonly #handlers = new Map<string, ((payload: string) => void)[]>()
  readonly #stopping = new AbortController()
  #running: Promise<void> | undefined

  constructor(url: string, database: Database, faults: FaultLog) {
    this.#primary = primaryOf(url)
    this.#database = database
    this.#faults = faults
  }

  /** Subscribe before `start`. */
  on(channel: string, handler: (payload: string) => void): void {
    this.#handlers.getOrInsert(channel, []).push(handler)
  }

  /** Resolves when the first connection listens or has failed. */
  start(): Promise<void> {
    return new Promise((settled) => {
      this.#running = this.#keepListening(settled)
    })
  }

  async stop(): Promise<void> {
    this.#stopping.abort()
    await this.#running
  }

  async #keepListening(settled: () => void): Promise<void> {
    const { signal } = this.#stopping
    let backoffMs = 100
    while (!signal.aborted) {
      try {
        await this.#listen(await this.#primary.url(), settled)
      } catch (error) {
        if (!signal.aborted) {
          this.#faults.report('LISTEN is not working; polling instead', error)
          this.#primary.doubt()
        }
      }
      backoffMs = this.healthy ? 100 : Math.min(backoffMs * 2, longestBackoffMs)
      this.healthy = false
      settled()
      await sleep(backoffMs, undefined, { signal }).catch(() => {})
    }
  }

  /** Ends only by throwing. */
  async #listen(url: string, listening: () => void): Promise<void> {
    this.#stopping.signal.throwIfAborted()
    const client = new pg.Client({ ...clientConfig(url), query_timeout: probeTimeoutMs })
    this.#primary.watch(client, url)
    const broken = new AbortController()
    const stop = (): void => broken.abort()
    const probeChannel = privateChannel()
    client.on('error', (error) => broken.abort(error))
    client.on('notification', ({ channel, payload = '' }) => {
      if (channel === probeChannel) client.emit('probe')
      else for (const handler of this.#handlers.get(channel) ?? []) handler(payload)
    })
    this.#stopping.signal.addEventListener('abort', stop, { signal: broken.signal })
    try {
      await client.connect()
      // A pooler in transaction mode accepts LISTEN and delivers to other clients, so prove the path first.
      await client.query(`listen ${probeChannel}`)
      await this.#probe(client, probeChannel, broken.signal)
      await client.query([...this.#handlers.keys()].map((channel) => `listen ${channel}`).join(';'))
      this.healthy = true
      listening()
      while (true) {
        await sleep(probeEveryMs, undefined, { signal: broken.signal })
        await this.#probe(client, probeChannel, broken.signal)
      }
    } catch (error) {
      throw broken.signal.reason ?? error
    } finally {
      broken.abort()
      client.connection.stream.destroy()
    }
  }

  async #probe(client: pg.Client, channel: string, signal: AbortSignal): Promise<void> {
    const silent = (): boolean => client.emit('error', new Error('A test notification did not arrive.'))
    const deadline = setTimeout(silent, probeTimeoutMs)
    try {
      await Promise.all([
        once(client, 'probe', { signal }),
        this.#database.asEngine(sql`select pg_notify(${channel}, '')`),
      ])
    } finally {
      clearTimeout(deadline)
    }
  }
}
