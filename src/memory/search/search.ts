import type { Database, Principal } from '../../db/database.ts'
import type { SharedPool } from '../../db/shared-pool.ts'
import type { MemoryReads } from '../reads.ts'
import type { SearchFilter } from './filter.ts'
import type { Hit } from './hit.ts'
import { rank } from './rank.ts'

const feedback = { hits: 5, characters: 2000 }

export interface Search extends SearchFilter {
  query: string
  limit: number
  expand?: boolean
}

export interface Searcher {
  pool: SharedPool
  reads: MemoryReads
}

export async function searchMemories({ pool, reads }: Searcher, caller: Principal, search: Search): Promise<Hit[]> {
  const hits = await pool.use(caller.tenant_id, (database) => rankInPasses(database, caller, search))
  reads.noteReads(
    caller.tenant_id,
    hits.map(({ memory_id }) => memory_id),
  )
  return hits
}

async function rankInPasses(database: Database, caller: Principal, search: Search): Promise<Hit[]> {
  const first = await rank(database, caller, search)
  if (!search.expand || first.length === 0) return first
  const texts = first.slice(0, feedback.hits).map(({ content }) => content.slice(0, feedback.characters))
  return rank(database, caller, { ...search, feedback: texts.join('\n') })
}
