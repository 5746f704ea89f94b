-- Ends a lease. If it still held and every source is as it was read, stores the summary and archives the sources.
create or replace function acta.store_summary(p_lease uuid, p_sources jsonb, p_content text, p_usage jsonb) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  v_id constant uuid := (acta.new_execution_ids(clock_timestamp(), 1))[1];
  v_rule acta.compaction_rules;
  v_ids uuid[];
begin
  update acta.compaction_rules set lease = null, next_pass_at = now(), last_error = null where lease = p_lease returning * into v_rule;
  if not found then
    return;
  end if;
  -- A locked source is being changed.
  v_ids := array(
    select m.memory_id from jsonb_to_recordset(p_sources) given (memory_id uuid, version integer)
    join acta.memories m on (m.tenant_id, m.memory_id, m.version) = (v_rule.tenant_id, given.memory_id, given.version)
    where m.searchable order by m.seq for no key update of m skip locked);
  if cardinality(v_ids) < jsonb_array_length(p_sources) then
    update acta.compaction_rules set next_pass_at = now() + interval '1 minute'
    where tenant_id = v_rule.tenant_id and project_id = v_rule.project_id;
    return;
  end if;
  -- No agent can have this name, so none can edit the summary or share it further.
  insert into acta.memories (tenant_id, memory_id, agent_id, project_id, visibility, kind, record_type, importance, metadata, content)
  select tenant_id, v_id, '(compaction)', project_id, visibility, kind, record_type, max(importance),
    metadata || jsonb_build_object('summary_of', v_ids), p_content
  from acta.memories where tenant_id = v_rule.tenant_id and memory_id = any (v_ids)
  group by tenant_id, project_id, visibility, kind, record_type, metadata;
  insert into acta.summary_sources (tenant_id, summary_id, source_id) select v_rule.tenant_id, v_id, unnest(v_ids);
  update acta.memories set archived_at = now() where tenant_id = v_rule.tenant_id and memory_id = any (v_ids);
  perform acta.append_events(jsonb_build_array(jsonb_build_object(
    'tenant_id', v_rule.tenant_id, 'agent_id', v_rule.set_by, 'type', 'audit', 'operation', 'compact_memories',
    'data', p_usage || jsonb_build_object(
      'outcome', 'success', 'project_id', v_rule.project_id, 'memory_id', v_id, 'memory_ids', v_ids))));
end
$$;

grant execute on function acta.store_summary to :"engine_role";
