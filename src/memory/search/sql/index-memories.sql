-- Keeps the keyword index in step with acta.memories, in the writer's transaction.
create or replace function acta.index_memories() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp
set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  v_gone acta.memories[];
  v_come acta.memories[];
begin
  if tg_op = 'INSERT' then
    v_come := array(select n::acta.memories from new_rows n where searchable);
  elsif tg_op = 'DELETE' then
    v_gone := array(select o::acta.memories from old_rows o where searchable);
  else
    -- A full join cannot be planned as a nested loop, which a plan kept from an update of one row would be.
    select array_agg(o::acta.memories) filter (where o.searchable), array_agg(n::acta.memories) filter (where n.searchable)
    into v_gone, v_come from old_rows o full join new_rows n on n.seq = o.seq
    where (o.searchable, o.audience, o.project_id, o.content) is distinct from (n.searchable, n.audience, n.project_id, n.content);
  end if;

  if cardinality(v_gone) > 0 then
    with lists as (
      delete from acta.memory_term_lists l using unnest(v_gone) m where l.seq = m.seq
      returning m.tenant_id, m.audience, m.project_id, l.*
    ), erased as (
      delete from acta.memory_terms where ctid = any (array(
        select (select t.ctid from acta.memory_terms t
          where t.tenant_id = l.tenant_id and t.audience = l.audience and t.term = listed and t.seq = l.seq)
        from lists l, unnest(l.terms) listed))
    )
    insert into acta.memory_totals (tenant_id, audience, project_id, memories, length)
    select tenant_id, audience, project_id, -count(*), -sum(length) from lists group by 1, 2, 3;
  end if;

  if cardinality(v_come) > 0 then
    with parsed as materialized (
      select m.tenant_id, m.audience, m.project_id, m.seq, t.* from unnest(v_come) m, lateral (
        select coalesce(array_agg(term), '{}') as terms, array_agg(frequency) as frequencies,
          greatest(sum(frequency) filter (where not weak), 1) as length
        from acta.search_terms(m.content)
      ) t
    ), listed as (
      insert into acta.memory_term_lists (seq, length, terms) select seq, length, terms from parsed
    ), posted as (
      insert into acta.memory_terms (tenant_id, audience, project_id, seq, length, term, frequency)
      select tenant_id, audience, project_id, seq, length, unnest(terms), unnest(frequencies) from parsed
    )
    insert into acta.memory_totals (tenant_id, audience, project_id, memories, length)
    select tenant_id, audience, project_id, count(*), sum(length) from parsed group by 1, 2, 3;
  end if;

  -- Folds the totals that nobody else is folding. At a stricter level, reading them would make writers conflict.
  if current_setting('transaction_isolation') = 'read committed' and cardinality(v_gone || v_come) > 0 then
    with folded as (
      delete from acta.memory_totals where ctid = any (array(
        select free.ctid from (select distinct tenant_id, audience from unnest(v_gone || v_come)) m, lateral (
          select t.ctid from acta.memory_totals t where t.tenant_id = m.tenant_id and t.audience = m.audience for update skip locked
        ) free))
      returning *
    )
    insert into acta.memory_totals (tenant_id, audience, project_id, memories, length)
    select tenant_id, audience, project_id, sum(memories), sum(length) from folded
    group by 1, 2, 3 having sum(memories) <> 0 or sum(length) <> 0;
  end if;
  return null;
end
$$;

create or replace trigger index_inserted after insert on acta.memories
  referencing new table as new_rows for each statement execute function acta.index_memories();
create or replace trigger index_updated after update on acta.memories
  referencing old table as old_rows new table as new_rows for each statement execute function acta.index_memories();
create or replace trigger index_deleted after delete on acta.memories
  referencing old table as old_rows for each statement execute function acta.index_memories();
