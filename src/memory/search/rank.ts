import { sql } from 'kysely'
import type { Database, Principal } from '../../db/database.ts'
import { needsRows, type SearchFilter, searchCondition } from './filter.ts'
import type { Hit } from './hit.ts'

/** Keeps the look-up of each match's row on its index, whatever the statistics. */
const filterSetup = ['jit', 'enable_seqscan', 'enable_bitmapscan'].map((setting) => `set local ${setting} = off`)

export interface Ranking extends SearchFilter {
  query: string
  limit: number
  /** Text whose most telling terms are added to the query's. */
  feedback?: string
  /** Memories near the query in meaning, nearest first. */
  nearest?: string[]
}

export const candidatesFor = (limit: number): number => Math.max(50, 2 * limit)

/** The ranking is in sql/rank-memories.sql. This applies the search's condition between its steps. */
export function rank(database: Database, caller: Principal, ranking: Ranking): Promise<Hit[]> {
  const { query, feedback = null, project_id = null, nearest = [], limit } = ranking
  const filtered = needsRows(ranking)
  const condition = searchCondition(ranking)
  const count = candidatesFor(limit)
  const best = sql`acta.keyword_matches(terms, weights, per_term, ${project_id}, ${filtered ? null : count})`
  const passing = sql`array(
    select scored.seq from unnest(${best}) with ordinality scored (seq, place),
      lateral (select from acta.memories m where m.seq = scored.seq and ${condition} limit 1) passing
    order by place limit ${count})`
  const ranked = sql<Hit>`
    select memory_id, content, metadata, project_id, document_id, agent_id, visibility, kind, record_type, source,
      acta.iso_time(created_at) as created_at, score
    from acta.weigh_terms(${query}, ${feedback}, ${project_id}),
      acta.rank_memories(asked, terms, weights, per_term, ${filtered ? passing : best}, ${nearest},
        ${filtered || project_id ? null : limit}),
      lateral (select (memory).*) m
    where ${condition} order by score desc, seq desc limit ${limit}`
  return database.asAgent(caller, ranked, { setup: filtered ? filterSetup : [] })
}
