import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'kysely'
import type { FaultLog } from '../base/log.ts'
import { Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'
import { type Lease, leaseKeeper } from '../db/lease.ts'
import type { Attempt, Reply } from './message.ts'
import type { Verdict } from './verdict.ts'

/** How long a result waits for others to share its transaction. */
const gatherMs = 10
const mostAtOnce = 1000
const mostBytesAtOnce = 4_000_000
const mostWaitingBytes = 1_000_000
/** Each attempt leaves dead index entries for claims to step over, and autovacuum comes once a minute. */
const vacuumEvery = 20_000

/** Keeps each claimed message's lease until its result is stored. Results are stored in batches. */
export class Settler {
  readonly #database: Database
  readonly #faults: FaultLog
  readonly #onRoom: () => void
  readonly #held = new Set<Lease>()
  readonly #waiting: { lease: Lease; json: string }[] = []
  readonly #keeper: Loop
  readonly #loop = new Loop(() => this.#step())
  #waitingBytes = 0
  #sinceVacuum = 0
  #vacuuming: Promise<unknown> | undefined

  constructor(database: Database, faults: FaultLog, onRoom: () => void) {
    this.#database = database
    this.#faults = faults
    this.#onRoom = onRoom
    this.#keeper = leaseKeeper(database, faults, {
      table: 'acta.outbox_queue',
      idColumn: 'message_id',
      held: this.#held,
    })
  }

  /** Nothing more should be claimed until the results have been stored. */
  get isBehind(): boolean {
    return this.#waitingBytes > mostWaitingBytes
  }

  start(): void {
    this.#keeper.start()
    this.#loop.start()
  }

  /** What cannot be stored now is sent again when its lease ends. */
  async stop(): Promise<void> {
    await this.#loop.stop()
    while (this.#waiting.length > 0 && (await this.#store()));
    await Promise.all([this.#keeper.stop(), this.#vacuuming])
  }

  hold(lease: Lease): void {
    this.#held.add(lease)
  }

  settle(lease: Lease, { status, delay_ms }: Verdict, entry: Attempt, reply: Reply | null): void {
    const { tenant_id, id: message_id, attempt } = lease
    const json = JSON.stringify({ tenant_id, message_id, attempt, status, delay_ms, entry, reply })
    this.#waitingBytes += json.length
    if (this.#waiting.push({ lease, json }) === 1) this.#loop.wake()
  }

  async #step(): Promise<number> {
    if (this.#waiting.length === 0) return 60_000
    if (this.#waiting.length < mostAtOnce) await sleep(gatherMs)
    return (await this.#store()) ? 0 : 250
  }

  async #store(): Promise<boolean> {
    let bytes = 0
    const batch = this.#waiting.slice(0, mostAtOnce).filter(({ json }) => {
      const hasRoom = bytes < mostBytesAtOnce
      bytes += json.length
      return hasRoom
    })
    try {
      const results = `[${batch.map(({ json }) => json).join()}]`
      await this.#database.asEngine(sql`select acta.settle_messages(${results})`, { timeoutMs: 30_000 })
    } catch (error) {
      this.#faults.report('Could not store the results of deliveries', error)
      return false
    }
    const wasBehind = this.isBehind
    for (const { lease, json } of this.#waiting.splice(0, batch.length)) {
      this.#held.delete(lease)
      this.#waitingBytes -= json.length
    }
    if (wasBehind) this.#onRoom()
    this.#sinceVacuum += batch.length
    if (this.#sinceVacuum >= vacuumEvery) this.#vacuuming ??= this.#vacuum()
    return true
  }

  async #vacuum(): Promise<void> {
    this.#sinceVacuum = 0
    await this.#database
      .maintain('vacuum (skip_locked, index_cleanup on, parallel 0) acta.outbox_queue')
      .catch((error: unknown) => this.#faults.report('Could not vacuum the outbox', error))
    this.#vacuuming = undefined
  }
}
