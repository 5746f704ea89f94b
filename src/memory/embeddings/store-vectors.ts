import { sql } from 'kysely'
import type { Database } from '../../db/database.ts'
import { toStored } from './vector.ts'

export interface MemoryText {
  id: string
  content: string
}

export interface Embedded extends MemoryText {
  embedding: number[]
}

/** The endpoint's vectors never replace one that is there. See `acta.store_vectors`. */
export async function storeVectors(
  database: Database,
  { tenant, modelId }: { tenant: string; modelId: number },
  items: Embedded[],
): Promise<void> {
  const rows = items.map(({ id, content, embedding }) => ({ id, content, embedding: `{${toStored(embedding)}}` }))
  const query = sql`select acta.store_vectors(${tenant}, ${modelId}, ${JSON.stringify(rows)}, false)`
  await database.asEngine(query, { timeoutMs: 60_000 })
}
