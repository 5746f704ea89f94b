import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'kysely'
import { ActaError } from '../../base/errors.ts'
import type { FaultLog } from '../../base/log.ts'
import { Loop } from '../../base/loop.ts'
import type { Database } from '../../db/database.ts'
import type { Listener } from '../../db/listener.ts'
import type { SharedPool } from '../../db/shared-pool.ts'
import { advanceFeed } from '../../events/feed.ts'
import type { Caller } from '../../identity/caller.ts'
import { FeedStream, type StreamFilter } from './feed-stream.ts'
import { expired } from './page.ts'
import { Tail } from './tail.ts'

const defaultLimits = { perTenant: 2000, inAll: 10_000, heartbeatMs: 15_000 }
const leastGapMs = 50
const pollMs = 250
const keyCheckMs = 1000

export interface HubOptions {
  database: Database
  reads: SharedPool
  listener: Listener
  faults: FaultLog
  limits?: typeof defaultLimits
}

/** This process's open streams. While there are any, it numbers the feed and tells them how far it reaches. */
export class StreamHub {
  readonly #options: Required<HubOptions>
  readonly #tenants = new Map<string, { tail: Tail; streams: Set<FeedStream> }>()
  readonly #loop = new Loop(() => this.#step())
  #opening: { resolve(): void; reject(error: unknown): void }[] = []
  #count = 0
  #keysCheckedAt = 0
  #heartbeat: NodeJS.Timeout | undefined
  #stopped = false

  constructor(options: HubOptions) {
    this.#options = { limits: defaultLimits, ...options }
    for (const channel of ['action_finished', 'event_appended', 'feed_advanced']) {
      options.listener.on(channel, () => this.#count > 0 && this.#loop.wake())
    }
  }

  start(): void {
    this.#loop.start()
    this.#heartbeat = setInterval(() => {
      for (const stream of this.#streams()) stream.beat()
    }, this.#options.limits.heartbeatMs)
  }

  async stop(): Promise<void> {
    this.#stopped = true
    clearInterval(this.#heartbeat)
    for (const stream of this.#streams()) stream.finish()
    await this.#loop.stop()
    for (const { resolve } of this.#opening) resolve()
  }

  /** Without `after`, it begins with what commits from now on. */
  async open(caller: Caller, filter: StreamFilter, after: number | undefined): Promise<FeedStream> {
    const { reads, faults, limits } = this.#options
    if (this.#stopped) throw new ActaError('unavailable', 'This server is stopping.')
    const tenant = this.#tenants.get(caller.tenant_id) ?? {
      tail: new Tail(caller.tenant_id, reads),
      streams: new Set(),
    }
    if (tenant.streams.size >= limits.perTenant || this.#count >= limits.inAll) {
      const most = `${limits.perTenant} streams for a tenant, and ${limits.inAll} in all`
      throw new ActaError('too_many_streams', `An API process holds at most ${most}.`)
    }
    const { tail, streams } = tenant
    const stream = new FeedStream(caller, filter, tail, faults)
    this.#tenants.set(caller.tenant_id, tenant)
    streams.add(stream)
    this.#count++
    stream.once('close', () => {
      streams.delete(stream)
      this.#count--
      if (streams.size === 0) this.#tenants.delete(caller.tenant_id)
    })
    try {
      await new Promise<void>((resolve, reject) => {
        this.#opening.push({ resolve, reject })
        this.#loop.wake()
      })
      if (after !== undefined && after > tail.head && !this.#stopped) throw expired(after)
      await stream.begin(after ?? tail.head)
      return stream
    } catch (error) {
      stream.destroy()
      throw error
    }
  }

  #streams(): FeedStream[] {
    return [...this.#tenants.values()].flatMap(({ streams }) => [...streams])
  }

  async #step(): Promise<number> {
    if (this.#count === 0) return 60_000
    const gap = sleep(leastGapMs)
    const opening = this.#opening.splice(0)
    try {
      await this.#endRevoked()
      await this.#readHeads()
      for (const { resolve } of opening) resolve()
    } catch (error) {
      this.#options.faults.report('Could not follow the feed', error)
      for (const { reject } of opening) reject(error)
    }
    await gap
    return pollMs - leastGapMs
  }

  async #readHeads(): Promise<void> {
    const { database } = this.#options
    if (await advanceFeed(database)) this.#loop.wake()
    const heads = await database.asEngine(sql<{ tenant_id: string; position: string }>`
      select tenant_id, position from acta.feed_heads where tenant_id = any (${[...this.#tenants.keys()]})`)
    for (const { tenant_id, position } of heads) {
      const tenant = this.#tenants.get(tenant_id)
      if (!tenant || tenant.tail.head === Number(position)) continue
      // Only a restore, or a failover that lost commits, takes the feed back. Its readers must learn of that.
      const isRewound = Number(position) < tenant.tail.head
      tenant.tail.head = Number(position)
      for (const stream of tenant.streams) {
        if (isRewound) stream.finish()
        else stream.catchUp()
      }
    }
  }

  async #endRevoked(): Promise<void> {
    if (performance.now() - this.#keysCheckedAt < keyCheckMs) return
    const streams = this.#streams()
    const keyIds = [...new Set(streams.map(({ caller }) => caller.key_id))]
    const keys = await this.#options.database.asEngine(sql<{ key_id: string }>`
      select key_id from acta.api_keys
      where tenant_id = any (${[...this.#tenants.keys()]}) and key_id = any (${keyIds}) and revoked_at is null`)
    this.#keysCheckedAt = performance.now()
    const valid = new Set(keys.map(({ key_id }) => key_id))
    for (const stream of streams) if (!valid.has(stream.caller.key_id)) stream.finish()
  }
}
