import { setImmediate } from 'node:timers/promises'
import { sql } from 'kysely'
import pg from 'pg'
import { ActaError } from '../base/errors.ts'
import { stringifyJson } from '../base/json.ts'
import type { Database } from '../db/database.ts'
import { isUnavailable } from '../db/faults.ts'
import type { ActaEvent, NewEvent } from './event.ts'

export type Receipt = Pick<ActaEvent, 'event_id' | 'trace_id' | 'input_hash' | 'created_at'> & { replayed: boolean }

interface Write {
  /** The events, without the brackets of their array. */
  json: string
  count: number
  resolve(receipts: Receipt[]): void
  reject(error: unknown): void
}

const mergeLimit = { events: 1000, characters: 1_000_000 }
const mostWaitingCharacters = 64_000_000

/** Appends concurrent writes in one transaction, which leaves as soon as the one before has returned. */
export class EventWriter {
  readonly #database: Database
  readonly #waiting: Write[] = []
  #waitingCharacters = 0
  #writing = false

  constructor(database: Database) {
    this.#database = database
  }

  /** Appends all of the events or none, and resolves once they are on disk. */
  async append(events: NewEvent[]): Promise<Receipt[]> {
    if (this.#waitingCharacters >= mostWaitingCharacters) {
      throw new ActaError('unavailable', 'Events are arriving faster than the database takes them.')
    }
    const json = stringifyJson(events).slice(1, -1)
    this.#waitingCharacters += json.length
    return new Promise((resolve, reject) => {
      this.#waiting.push({ json, count: events.length, resolve, reject })
      if (!this.#writing) void this.#writeAll()
    })
  }

  async #writeAll(): Promise<void> {
    this.#writing = true
    while (this.#waiting.length > 0) {
      await setImmediate()
      let events = 0
      let characters = 0
      const firstLeft = this.#waiting.findIndex(({ json, count }) => {
        if (events >= mergeLimit.events || characters >= mergeLimit.characters) return true
        events += count
        characters += json.length
        return false
      })
      this.#waitingCharacters -= characters
      await this.#write(this.#waiting.splice(0, firstLeft < 0 ? Infinity : firstLeft))
    }
    this.#writing = false
  }

  async #write(writes: Write[]): Promise<void> {
    try {
      const receipts = await this.#database.asEngine(sql<Receipt>`
        select id as event_id, trace as trace_id, created as created_at, hash as input_hash, replayed
        from acta.append_events(${`[${writes.map(({ json }) => json).join()}]`})`)
      for (const { count, resolve } of writes) resolve(receipts.splice(0, count))
    } catch (error) {
      // A write that is refused must not fail its neighbours.
      if (writes.length > 1 && !isUnavailable(error)) for (const write of writes) await this.#write([write])
      else for (const { reject } of writes) reject(asRefusal(error))
    }
  }
}

function asRefusal(error: unknown): unknown {
  if (!(error instanceof pg.DatabaseError) || error.constraint !== 'events_idempotency') return error
  return new ActaError('idempotency_mismatch', 'This Idempotency-Key was used for other events.')
}
