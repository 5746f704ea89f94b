-- Planning these takes about as long as running them, so they are functions, whose plans a connection keeps. They run as
-- their caller, under its policies. A tenant's statistics can be far from its table's, so the planner is left only the
-- plan that suits every size.

-- BM25 with k1 = 1.2 and b = 0.75, so 0.3 is k1 (1 - b). p_per_term is k1 b over the mean length.
create or replace function acta.term_score(p_weight float8, p_frequency real, p_length real, p_per_term float8)
returns float8 language sql immutable
return p_weight * p_frequency / (p_frequency + 0.3::float8 + p_length * p_per_term);

create or replace function acta.scored_postings(p_term text, p_weight float8, p_per_term float8, p_project uuid)
returns table (seq bigint, score float8) language sql stable as $$
  select seq, acta.term_score(p_weight, frequency, length, p_per_term) from acta.memory_terms
  where term = p_term collate "C" and (p_project is null or project_id = p_project) offset 0
$$;

-- The terms to search for: the query's 200 longest, and the 10 most telling of p_feedback at 0.3 of their weight.
-- The statistics are of what the caller may see, in the project if one is given.
create or replace function acta.weigh_terms(p_query text, p_feedback text, p_project uuid,
  out asked text[], out terms text[], out weights float8[], out per_term float8)
language plpgsql stable set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off as $$
begin
  with total as materialized (
    select sum(memories)::float8 as memories, sum(length)::float8 as length
    from acta.memory_totals where p_project is null or project_id = p_project
  ), own as materialized (
    select * from acta.search_terms(p_query)
  ), weighed as materialized (
    select q.*, ln(1 + (total.memories - holders + 0.5) / (holders + 0.5)) as weight from (
      (select term, frequency, false as added from own where not weak or (select bool_and(weak) from own)
        order by length(term) desc, term limit 200)
      union all
      (select term, frequency, true from acta.search_terms(p_feedback) where not weak and term not in (select term from own)
        order by frequency desc, term limit 50)
    ) q, total, lateral (
      select case when p_project is null then (select count(*) from acta.memory_terms t where t.term = q.term)
        else (select count(*) from acta.memory_terms t where t.term = q.term and project_id = p_project) end::float8 as holders
      offset 0
    ) counted
    where holders > 0
  )
  select array(select term from own), array_agg(term), array_agg(weight), (select 0.9 * memories / nullif(length, 0) from total)
  into asked, terms, weights, per_term from (
    select term, weight from weighed where not added
    union all (select term, weight * 0.3 from weighed where added order by frequency * weight desc, term limit 10)
  ) chosen;
end
$$;

-- The best matches by BM25, best first. All of them if p_count is null.
create or replace function acta.keyword_matches(p_terms text[], p_weights float8[], p_per_term float8, p_project uuid, p_count integer)
returns bigint[]
language plpgsql stable set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
set work_mem = '32MB' as $$
declare
  v_bar float8 := 0;
  v_minor text[];
begin
  -- MaxScore. A sample of the rarest terms' postings shows a score that p_count memories reach. A term scores less than
  -- its weight, so the commonest terms, whose weights add up to less than that, matter only beside another term.
  if p_count is not null then
    v_bar := 0.999999 * coalesce((
      select sum(score) from (
        select postings.* from (select * from unnest(p_terms, p_weights) w (term, weight) order by weight desc) w,
          acta.scored_postings(term, weight, p_per_term, p_project) postings
        limit 4 * p_count
      ) sample group by seq order by 1 desc offset p_count - 1 limit 1), 0);
  end if;
  v_minor := array(
    select term from (select term, sum(weight) over (order by weight, term) as reach from unnest(p_terms, p_weights) w (term, weight)) w
    where reach < v_bar);

  return array(
    with major as materialized (
      select postings.* from unnest(p_terms, p_weights) w (term, weight), acta.scored_postings(term, weight, p_per_term, p_project) postings
      where term <> all (v_minor)
    )
    select seq from (
      select * from major
      union all
      select postings.* from unnest(p_terms, p_weights) w (term, weight), lateral (
        select seq, acta.term_score(weight, frequency, length, p_per_term) from acta.memory_terms t
        -- "is true" keeps this one hashed look-up, where a join might be planned as a loop.
        where t.term = w.term and (seq in (select seq from major)) is true and (p_project is null or project_id = p_project) offset 0
      ) postings where term = any (v_minor)
    ) postings
    group by seq having sum(score) >= v_bar order by sum(score) desc, seq desc limit p_count);
end
$$;

-- A memory gets, for each term and for nearness, the better of its own score and a share of a neighbour's, so neighbours
-- help by covering more of the query and not by repeating it. The sum is scaled by label, importance and recency.
-- Gives the best p_limit, or all if that is null.
create or replace function acta.rank_memories(p_asked text[], p_terms text[], p_weights float8[], p_per_term float8,
  p_matches bigint[], p_nearest uuid[], p_limit integer)
returns table (memory acta.memories, score float8)
language plpgsql stable set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off as $$
#variable_conflict use_column
declare
  -- What goes to the memories one, two and three places from a match.
  v_shares constant float8[] := '{0.7, 0.5, 0.3}';
  -- For a memory whose opening label, as in "Billing: ..." or a speaker's name, the query mentions.
  v_label_boost constant float8 := 1.5;
  v_least_scale constant float8 := 0.75;
  v_importance_weight constant float8 := 0.5;
  v_recency_weight constant float8 := 0.1;
  v_half_life_days constant float8 := 30;
  v_most_scale constant float8 := v_label_boost * (v_least_scale + v_importance_weight) * (1 + v_recency_weight);
begin
  if cardinality(p_matches) = 0 and cardinality(p_nearest) = 0 then
    return;
  end if;
  return query
  with near as materialized (
    -- The nearest counts 0.5 beside the best keyword match's 1, and half of that ten places on.
    select (select seq from acta.memories where memory_id = id), 5::float8 / (9 + place) as score
    from unnest(p_nearest) with ordinality nearest (id, place)
  ), found as materialized (
    select m.* from (select unnest(p_matches) as seq union select seq from near) matches,
      lateral (select seq, audience, source from acta.memories where seq = matches.seq and searchable limit 1) m
  ), parts as materialized (
    select seq, place, score from (select audience, array_agg(seq) as seqs from found group by audience) m,
      unnest(p_terms, p_weights) with ordinality w (term, weight, place), lateral (
        select seq, acta.term_score(weight, frequency, length, p_per_term) as score from acta.memory_terms t
        where t.audience = m.audience and t.term = w.term and t.seq = any (seqs) offset 0
      ) postings
  ), matched as (
    select seq, max(audience) as audience, max(source) as source,
      array_agg(place) filter (where place is not null) as places, array_agg(score) filter (where place is not null) as scores
    from (
      select seq, audience, source, null::bigint as place, null::float8 as score from found
      union all select seq, null, null, place, score / (select sum(score) from parts where seq = p_matches[1]) from parts
      union all select seq, null, null, 0, score from near where seq is not null
    ) pieces group by seq
  ), spread as materialized (
    select seq, sum(score) as score from (
      select shared.seq, max(score * share) as score from matched m, lateral (
        select m.seq, 1::float8 as share
        union all (select n.seq, v_shares[row_number() over (order by n.seq desc rows unbounded preceding)] from acta.memories n
          where n.searchable and n.audience = m.audience and n.source = m.source and n.seq < m.seq order by n.seq desc limit 3)
        union all (select n.seq, v_shares[row_number() over (order by n.seq rows unbounded preceding)] from acta.memories n
          where n.searchable and n.audience = m.audience and n.source = m.source and n.seq > m.seq order by n.seq limit 3)
      ) shared, unnest(places, scores) part (place, score)
      group by shared.seq, place
    ) by_term group by seq
  ), bar as materialized (
    -- At least p_limit memories will score this much, so one that cannot reach it is not fetched.
    select case when count(*) = p_limit then min(score * (v_least_scale + v_importance_weight * importance)) else 0 end as score
    from (select * from spread order by score desc limit coalesce(p_limit, 0)) leaders,
      lateral (select importance from acta.memories where seq = leaders.seq and searchable limit 1) m
  ), candidates as materialized (
    select m.*, spread.* from spread, lateral (
      select m as memory, importance, updated_at, left(content, nullif(strpos(left(content, 42), ': '), 0)) as label
      from acta.memories m where m.seq = spread.seq and searchable limit 1
    ) m where score * v_most_scale >= (select score from bar)
  ), mentioned as materialized (
    select label from (select distinct label from candidates) labels, acta.search_terms(label) t
    where not weak and t.term = any (p_asked)
  )
  select memory, score * case when label = any (array(select label from mentioned)) then v_label_boost else 1 end
    * (v_least_scale + v_importance_weight * importance)
    * (1 + v_recency_weight * 0.5::float8 ^ least(100, date_part('day', now() - updated_at) / v_half_life_days)) as scaled
  from candidates order by scaled desc, seq desc limit p_limit;
end
$$;

grant execute on function acta.term_score, acta.scored_postings, acta.weigh_terms, acta.keyword_matches, acta.rank_memories to :"tenant_role";
