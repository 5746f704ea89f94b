import type { Database, Principal } from '../../db/database.ts'
import type { SharedPool } from '../../db/shared-pool.ts'
import type { NearestMemories } from '../embeddings/nearest.ts'
import { refuseEmbedding } from '../embeddings/tenant-model.ts'
import type { MemoryReads } from '../reads.ts'
import { recordShown } from './conversation-reads.ts'
import { needsRows, type SearchFilter, searchCondition } from './filter.ts'
import type { Hit } from './hit.ts'
import { candidatesFor, type Ranking, rank } from './rank.ts'

const feedback = { hits: 5, characters: 2000 }

export interface Search extends SearchFilter {
  query: string
  limit: number
  expand?: boolean
  embedding?: number[] | undefined
}

export interface Searcher {
  pool: SharedPool
  reads: MemoryReads
  vectors: NearestMemories
}

export async function searchMemories(
  { pool, reads, vectors }: Searcher,
  caller: Principal,
  search: Search,
): Promise<Hit[]> {
  const { query: text, embedding, conversation_id, limit, project_id } = search
  if (embedding?.every((value) => value === 0)) refuseEmbedding('must not be all zeros')
  const filter = project_id || needsRows(search) ? searchCondition(search) : undefined
  const near = await vectors.find(caller, { text, embedding, filter, limit: candidatesFor(limit) })
  const nearest = near.map(({ memory_id }) => memory_id)
  return pool.use(caller.tenant_id, async (database) => {
    const hits = await rankInPasses(database, caller, { ...search, nearest })
    const ids = hits.map(({ memory_id }) => memory_id)
    if (conversation_id) await recordShown(database, caller, conversation_id, ids)
    reads.noteReads(caller.tenant_id, ids)
    return hits
  })
}

async function rankInPasses(database: Database, caller: Principal, search: Search & Ranking): Promise<Hit[]> {
  const first = await rank(database, caller, search)
  if (!search.expand || first.length === 0) return first
  const texts = first.slice(0, feedback.hits).map(({ content }) => content.slice(0, feedback.characters))
  return rank(database, caller, { ...search, feedback: texts.join('\n') })
}
