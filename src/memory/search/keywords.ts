import { type RawBuilder, sql } from 'kysely'
import { needsRows, type SearchFilter, searchCondition } from './filter.ts'

/** BM25's k1 and b. */
const saturation = 1.2
const lengthEffect = 0.75
const mostTerms = 200
const expansion = { considered: 50, terms: 10, weight: 0.3 }

export interface KeywordSearch extends SearchFilter {
  query: string
  /** Text whose most telling terms are added to the query's. */
  feedback?: string
}

/** BM25's score for a row of `acta.memory_terms` and its row of `weighted`. */
export const termScore: RawBuilder<number> = sql`weight * frequency / (frequency + ${saturation * (1 - lengthEffect)}::float8
  + length * (select ${saturation * lengthEffect}::float8 / mean_length from total))`

/**
 * Common table expressions: `weighted` has each `term` and its `weight`, and `keywords` the `seq` and BM25 `score` of the
 * best matches. The statistics are of what the caller may see, in the project if one is given.
 */
export function keywordMatches(search: KeywordSearch, count: number): RawBuilder<unknown> {
  const inProject = search.project_id === undefined ? sql`true` : sql`project_id = ${search.project_id}`
  const weigh = (terms: RawBuilder<unknown>): RawBuilder<unknown> => sql`
    select q.term, q.frequency, ln(1 + (total.memories - holders + 0.5) / (holders + 0.5)) as weight
    from (${terms}) q, total,
      lateral (select count(*)::float8 as holders from acta.memory_terms t where t.term = q.term and ${inProject}) counted
    where holders > 0`
  const asked = weigh(sql`
    select * from asked where not weak or (select bool_and(weak) from asked) order by length(term) desc, term limit ${mostTerms}`)
  const suggested = weigh(sql`
    select * from acta.search_terms(${search.feedback}) where not weak and term not in (select term from asked)
    order by frequency desc, term limit ${expansion.considered}`)
  const added = sql`union all (
    select term, weight * ${expansion.weight} from (${suggested}) s order by frequency * weight desc, term limit ${expansion.terms})`
  const passing = sql`, lateral (select from acta.memories m where m.seq = scored.seq and ${searchCondition(search)} limit 1) passing`

  return sql`
    total as materialized (
      select sum(memories)::float8 as memories, sum(length)::float8 / nullif(sum(memories), 0)::float8 as mean_length
      from acta.memory_totals where ${inProject}
    ), asked as materialized (
      select * from acta.search_terms(${search.query})
    ), weighted as materialized (
      select term, weight from (${asked}) a ${search.feedback ? added : sql``}
    ), keywords as materialized (
      select scored.* from (
        select seq, sum(score) as score from weighted, lateral (
          select seq, ${termScore} as score
          from acta.memory_terms t where t.term = weighted.term and ${inProject} offset 0
        ) postings
        group by seq order by score desc, seq desc limit ${needsRows(search) ? null : count}
      ) scored ${needsRows(search) ? passing : sql``}
      order by score desc, seq desc limit ${count}
    )`
}
