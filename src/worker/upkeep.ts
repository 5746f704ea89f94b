import { sql } from 'kysely'
import type { FaultLog, Logger } from '../base/log.ts'
import { Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'

const reapEveryMs = 500
/** Each finished execution leaves dead index entries for claims to step over, and autovacuum comes once a minute. */
const vacuumEvery = 20_000
const churningTables = 'acta.execution_queue, acta.lane_checks, acta.feed_inbox, acta.stats_inbox'

/** The reaper, and the queue's vacuum. Every worker runs both; they skip what another is doing. */
export class Upkeep {
  readonly #database: Database
  readonly #log: Logger
  readonly #faults: FaultLog
  readonly #reaper = new Loop(() => this.reap())
  #finished = 0
  #vacuuming: Promise<unknown> | undefined

  constructor(database: Database, log: Logger, faults: FaultLog) {
    this.#database = database
    this.#log = log
    this.#faults = faults
  }

  start(): void {
    this.#reaper.start()
  }

  async stop(): Promise<void> {
    await Promise.all([this.#reaper.stop(), this.#vacuuming])
  }

  async reap(): Promise<number> {
    try {
      const [result] = await this.#database.asEngine(sql<{ freed: number }>`select acta.reap() as freed`)
      if (result?.freed) this.#log.warn({ executions: result.freed }, 'Freed the executions of a lost worker')
    } catch (error) {
      this.#faults.report('Could not check for lost workers', error)
    }
    return reapEveryMs
  }

  countFinished(count: number): void {
    this.#finished += count
    if (this.#finished < vacuumEvery || this.#vacuuming) return
    this.#finished = 0
    this.#vacuuming = this.#database
      .maintain(`vacuum (skip_locked, index_cleanup on, parallel 0) ${churningTables}`)
      .catch((error: unknown) => this.#faults.report('Could not vacuum the queue', error))
      .finally(() => {
        this.#vacuuming = undefined
      })
  }
}
