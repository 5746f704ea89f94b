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

/** A caller's vector replaces one that is there, and the endpoint's never does. See `acta.store_vectors`. */
export async function storeVectors(
  database: Database,
  { tenant, modelId, from }: { tenant: string; modelId: number; from: 'caller' | 'endpoint' },
  items: Embedded[],
): Promise<void> {
  const rows = items.map(({ id, content, embedding }) => ({ id, content, embedding: `{${toStored(embedding)}}` }))
  const query = sql`select acta.store_vectors(${tenant}, ${modelId}, ${JSON.stringify(rows)}, ${from === 'caller'})`
  await database.asEngine(query, { timeoutMs: 60_000 })
}
