import { sql } from 'kysely'
import pg from 'pg'
import { ActaError } from '../base/errors.ts'
import { stringifyJson } from '../base/json.ts'
import type { Database } from '../db/database.ts'
import { Merger } from '../db/merger.ts'
import type { ActaEvent, NewEvent } from './event.ts'

export type Receipt = Pick<ActaEvent, 'event_id' | 'trace_id' | 'input_hash' | 'created_at'> & { replayed: boolean }

interface Write {
  /** The events, without the brackets of their array. */
  json: string
  rows: number
}

/** Appends concurrent writes in one transaction. */
export class EventWriter {
  readonly #merger: Merger<Write, Receipt[]>

  constructor(database: Database) {
    this.#merger = new Merger({
      subject: 'Events',
      mergeLimit: { rows: 1000, characters: 1_000_000 },
      waitingLimit: { rows: 200_000, characters: 64_000_000 },
      run: (writes) => appendAll(database, writes),
    })
  }

  /** Appends all of the events or none, and resolves once they are on disk. */
  async append(events: NewEvent[]): Promise<Receipt[]> {
    return this.#merger.add({ json: stringifyJson(events).slice(1, -1), rows: events.length })
  }
}

async function appendAll(database: Database, writes: Write[]): Promise<Receipt[][]> {
  try {
    const receipts = await database.asEngine(sql<Receipt>`
      select id as event_id, trace as trace_id, created as created_at, hash as input_hash, replayed
      from acta.append_events(${`[${writes.map(({ json }) => json).join()}]`})`)
    return writes.map(({ rows }) => receipts.splice(0, rows))
  } catch (error) {
    if (!(error instanceof pg.DatabaseError) || error.constraint !== 'events_idempotency') throw error
    throw new ActaError('idempotency_mismatch', 'This Idempotency-Key was used for other events.')
  }
}
