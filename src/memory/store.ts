import { type RawBuilder, sql } from 'kysely'
import pg from 'pg'
import { ActaError, invalidInput } from '../base/errors.ts'
import { stringifyJson } from '../base/json.ts'
import type { Database, Principal } from '../db/database.ts'
import { checkMetadata, type NewMemory } from './memory.ts'
import { splitDocument } from './split.ts'

export interface Stored {
  memory_id: string
  created: boolean
}

/** A function call that commits with the memories, given the array of their ids. */
export type Alongside = (ids: RawBuilder<unknown>) => RawBuilder<unknown>

export const writeTimeoutMs = 30_000

/** PostgreSQL's own errors can quote the row, so those that a caller can cause are replaced. */
export function explainRefusal(error: unknown): never {
  if (!(error instanceof pg.DatabaseError)) throw error
  if (error.code === '42501' && /row-level security|author/.test(error.message)) {
    throw new ActaError(
      'forbidden',
      "An agent writes only its own memories, and in a project only as that project's owner or member.",
    )
  }
  if (error.code === '23514' && error.table === 'memories') {
    throw invalidInput([{ path: 'project_id', message: 'The visibility "project" needs a project.' }])
  }
  if (error.constraint === 'memories_once') {
    throw new ActaError('duplicate_memory', 'Its author has another memory that is the same in every field.')
  }
  throw error
}

/** Stores all or none, and answers for each in order. */
export async function storeMemories(
  database: Database,
  author: Principal,
  items: NewMemory[],
  alongside?: Alongside,
): Promise<Stored[]> {
  for (const [index, item] of items.entries())
    checkMetadata(item, items.length > 1 ? `items.${index}.metadata` : undefined)
  const rows: object[] = []
  for (const { embedding: _storedApart, ...item } of items)
    rows.push({ ...item, pieces: await splitDocument(item.content) })
  const store = sql`acta.store_memories(${author.tenant_id}, ${author.agent_id}, ${stringifyJson(rows)}::jsonb)`
  const query = alongside
    ? sql<Stored>`
        with stored as materialized (select * from ${store} with ordinality)
        select memory_id, created from stored, ${alongside(sql`array(select memory_id from stored order by ordinality)`)}
        order by ordinality`
    : sql<Stored>`select * from ${store}`
  for (let attempt = 1; ; attempt++) {
    try {
      return await database.asAgent(author, query, { timeoutMs: writeTimeoutMs })
    } catch (error) {
      const lostRace = error instanceof pg.DatabaseError && error.code?.startsWith('40')
      if (!lostRace || attempt === 3) explainRefusal(error)
    }
  }
}
