import { type RawBuilder, sql } from 'kysely'
import type { Database, Principal } from '../../db/database.ts'
import { searchCondition } from './filter.ts'
import type { Hit } from './hit.ts'
import { type KeywordSearch, keywordMatches } from './keywords.ts'

/** The share of a match's score that goes to the memories one and two places from it. */
const neighbourShares = [0.4, 0.3]
/** The nearest vector counts this much beside the best keyword match's 1, and half of it `halfAt` places on. */
const vectors = { weight: 0.5, halfAt: 10 }
const recency = { weight: 0.1, halfLifeDays: 30 }

/** A tenant's statistics can be far from its table's, so the planner is left only the plan that suits every size. */
const setup = ['jit = off', 'enable_seqscan = off', 'enable_bitmapscan = off', "work_mem = '32MB'"].map(
  (setting) => `set local ${setting}`,
)

export interface Ranking extends KeywordSearch {
  limit: number
  /** Memories near the query in meaning, nearest first. */
  nearest?: string[]
}

export const candidatesFor = (limit: number): number => Math.max(50, 2 * limit)

function neighbours(side: '<' | '>'): RawBuilder<unknown> {
  const order = sql.raw(side === '<' ? 'desc' : 'asc')
  return sql`
    select seq, (${neighbourShares}::float8[])[row_number() over (order by seq ${order})] from (
      select n.seq from acta.memories n
      where n.searchable and n.audience = m.audience and n.source = m.source and n.seq ${sql.raw(side)} m.seq
      order by n.seq ${order} limit ${sql.lit(neighbourShares.length)}
    ) beside`
}

/** Adds up keywords, nearness and neighbours, and scales the sum by importance and recency. */
export function rank(database: Database, caller: Principal, ranking: Ranking): Promise<Hit[]> {
  const query = sql<Hit>`
    with keywords as (${keywordMatches(ranking, candidatesFor(ranking.limit))}),
    matches as (
      select seq, score / max(score) over () as score from keywords
      union all
      select (select seq from acta.memories where memory_id = id), ${vectors.weight * vectors.halfAt}::float8 / (${vectors.halfAt - 1} + place)
      from unnest(${ranking.nearest ?? []}::uuid[]) with ordinality nearest (id, place)
    ), spread as (
      select shared.seq, sum(score * share) as score from matches,
        lateral (select seq, audience, source from acta.memories where seq = matches.seq and searchable limit 1) m,
        lateral (select m.seq, 1::float8 as share union all ${neighbours('<')} union all ${neighbours('>')}) shared
      group by shared.seq
    )
    select memory_id, content, metadata, project_id, document_id, agent_id, kind, record_type, source,
      acta.iso_time(created_at) as created_at, score
    from (
      select m.*, score * (0.75 + importance / 2) * (1 + ${recency.weight}::float8 * 0.5::float8 ^ least(100,
        extract(day from now() - updated_at)::float8 / ${recency.halfLifeDays})) as score
      from spread, lateral (select * from acta.memories m where m.seq = spread.seq and ${searchCondition(ranking)} limit 1) m
      order by score desc, m.seq desc limit ${ranking.limit}
    ) best order by score desc, seq desc`
  return database.asAgent(caller, query, { setup })
}
