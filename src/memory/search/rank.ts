import { type RawBuilder, sql } from 'kysely'
import type { Database, Principal } from '../../db/database.ts'
import { searchCondition } from './filter.ts'
import type { Hit } from './hit.ts'
import { type KeywordSearch, keywordMatches, termScore } from './keywords.ts'

/** The share of a match's score that goes to the memories one, two and three places from it. */
const neighbourShares = [0.7, 0.5, 0.3]
/** For a memory whose opening label, as in "Billing: ..." or a speaker's name, the query mentions. */
const labelBoost = 1.5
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

/**
 * A memory gets, for each term and for nearness, the better of its own score and a share of a neighbour's, so neighbours
 * help by covering more of the query and not by repeating it. The sum is scaled by label, importance and recency.
 */
export function rank(database: Database, caller: Principal, ranking: Ranking): Promise<Hit[]> {
  const query = sql<Hit>`
    with ${keywordMatches(ranking, candidatesFor(ranking.limit))},
    near as materialized (
      select (select seq from acta.memories where memory_id = id),
        ${vectors.weight * vectors.halfAt}::float8 / (${vectors.halfAt - 1} + place) as score
      from unnest(${ranking.nearest ?? []}::uuid[]) with ordinality nearest (id, place)
    ), spread as (
      select seq, sum(score) as score from (
        select shared.seq, max(score * share) as score from (select seq from keywords union select seq from near) matches,
          lateral (select seq, audience, source from acta.memories where seq = matches.seq and searchable limit 1) m,
          lateral (
            select array_agg(term) as terms, array_agg(score) as scores from (
              select term, (select ${termScore} from acta.memory_terms t
                where t.audience = m.audience and t.term = weighted.term and t.seq = m.seq) / (select max(score) from keywords) as score
              from weighted
              union all select '', score from near where near.seq = m.seq offset 0
            ) parts where score is not null
          ) own,
          lateral (select m.seq, 1::float8 as share union all ${neighbours('<')} union all ${neighbours('>')}) shared,
          unnest(terms, scores) part (term, score)
        group by shared.seq, term
      ) by_term group by seq
    ), candidates as materialized (
      select m.*, score, left(content, nullif(strpos(left(content, 42), ': '), 0)) as label
      from spread, lateral (select * from acta.memories m where m.seq = spread.seq and ${searchCondition(ranking)} limit 1) m
    ), mentioned as materialized (
      select label from (select distinct label from candidates) labels, acta.search_terms(label) t
      where not weak and t.term = any (array(select term from asked))
    )
    select memory_id, content, metadata, project_id, document_id, agent_id, kind, record_type, source,
      acta.iso_time(created_at) as created_at, scaled as score
    from (
      select *, score * case when label = any (array(select label from mentioned)) then ${labelBoost}::float8 else 1 end
        * (0.75 + importance / 2) * (1 + ${recency.weight}::float8 * 0.5::float8 ^ least(100,
          date_part('day', now() - updated_at) / ${recency.halfLifeDays})) as scaled
      from candidates order by scaled desc, seq desc limit ${ranking.limit}
    ) best order by scaled desc, seq desc`
  return database.asAgent(caller, query, { setup })
}
