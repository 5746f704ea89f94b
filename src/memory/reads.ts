import { sql } from 'kysely'
import type { FaultLog } from '../base/log.ts'
import type { Database } from '../db/database.ts'

const gatherMs = 1000
const idsPerStatement = 2000

/** Records which memories are in use, off the request's path. A crash loses the last second's. */
export class MemoryReads {
  readonly #database: Database
  readonly #faults: FaultLog
  #pending = new Map<string, Set<string>>()
  #timer: NodeJS.Timeout | undefined
  #written: Promise<void> = Promise.resolve()

  constructor(database: Database, faults: FaultLog) {
    this.#database = database
    this.#faults = faults
  }

  noteReads(tenantId: string, memoryIds: readonly string[]): void {
    if (memoryIds.length === 0) return
    const ids = this.#pending.getOrInsertComputed(tenantId, () => new Set())
    for (const id of memoryIds) ids.add(id)
    this.#timer ??= setTimeout(() => this.flush(), gatherMs).unref()
  }

  /** Writes what has been noted. It never rejects. */
  flush(): Promise<void> {
    this.#written = this.#written.then(() => this.#write())
    return this.#written
  }

  async #write(): Promise<void> {
    clearTimeout(this.#timer)
    this.#timer = undefined
    const pending = this.#pending
    this.#pending = new Map()
    for (const [tenantId, noted] of pending) {
      const ids = [...noted]
      while (ids.length > 0) {
        await this.#database
          .asEngine(sql`select acta.note_memory_reads(${tenantId}, ${ids.splice(0, idsPerStatement)}::uuid[])`)
          .catch((error: unknown) => this.#faults.report('Could not record which memories were read', error))
      }
    }
  }
}
