-- Leases the rule that is most overdue, with the memories for one summary. Sources is null if the project has none.
-- They share their audience and all that a search can filter by, but for author and source.
create or replace function acta.claim_compaction(p_providers text[], p_lease_ms double precision)
returns table (lease uuid, model text, sources jsonb)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_column
declare
  v_fewest constant integer := 3;
  v_most constant integer := 20;
  v_most_characters constant integer := 32000;
  v_rule acta.compaction_rules;
begin
  update acta.compaction_rules set lease = gen_random_uuid(), next_pass_at = now() + p_lease_ms * interval '1 ms'
  where (tenant_id, project_id) = (
    select tenant_id, project_id from acta.compaction_rules where next_pass_at <= now() and split_part(model, ':', 1) = any (p_providers)
    order by next_pass_at limit 1 for update skip locked)
  returning * into v_rule;
  if not found then
    return;
  end if;
  return query
  with alike as (
    select (array_agg(m.memory_id order by m.seq))[:v_most] as ids
    from acta.memories m left join acta.memory_reads r using (tenant_id, memory_id)
    where m.tenant_id = v_rule.tenant_id and m.project_id = v_rule.project_id and m.document_id is null and m.searchable
      and m.visibility <> 'private' and m.record_type <> 'policy' and length(m.content) <= 4000
      and greatest(m.updated_at, r.read_at) < now() - make_interval(days => v_rule.unread_days)
      and not exists (select from acta.summary_sources s where s.tenant_id = m.tenant_id and s.source_id = m.memory_id)
      and not exists (select from acta.summary_sources s where s.tenant_id = m.tenant_id and s.summary_id = m.memory_id)
    group by m.audience, m.kind, m.record_type, m.metadata::text having count(*) >= v_fewest
    -- So that a group which the model refuses does not hold up the others for ever.
    order by random() limit 1
  ), chosen as (
    select m.*, sum(length(m.content)) over (order by m.seq) as characters
    from alike join acta.memories m on m.tenant_id = v_rule.tenant_id and m.memory_id = any (alike.ids)
  )
  select v_rule.lease, v_rule.model, jsonb_agg(jsonb_build_object(
    'memory_id', memory_id, 'version', version, 'author', agent_id, 'source', source,
    'stored_at', acta.iso_time(created_at), 'content', content) order by seq)
  from chosen where characters <= v_most_characters;
end
$$;

grant execute on function acta.claim_compaction to :"engine_role";
