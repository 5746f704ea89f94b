-- Applies the rule that is most overdue to some of its project's memories. Answers false if none is due.
create or replace function acta.forget_memories() returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  v_most constant integer := 200;
  v_rule acta.forgetting_rules;
  v_ids uuid[];
begin
  select * into v_rule from acta.forgetting_rules where next_pass_at <= now() and unread_days is not null
  order by next_pass_at limit 1 for update skip locked;
  if not found then
    return false;
  end if;
  v_ids := array(
    select m.memory_id from acta.memories m left join acta.memory_reads r using (tenant_id, memory_id)
    where m.tenant_id = v_rule.tenant_id and m.project_id = v_rule.project_id and m.document_id is null
      and m.archived_at is null and m.deleted_at is null and m.visibility <> 'private' and m.record_type <> 'policy'
      and m.importance < v_rule.below_importance
      and greatest(m.updated_at, r.read_at) < now() - make_interval(days => v_rule.unread_days)
    limit v_most for no key update of m skip locked);
  if cardinality(v_ids) > 0 then
    update acta.memories set archived_at = now() where tenant_id = v_rule.tenant_id and memory_id = any (v_ids);
    perform acta.append_events(jsonb_build_array(jsonb_build_object(
      'tenant_id', v_rule.tenant_id, 'agent_id', v_rule.set_by, 'type', 'audit', 'operation', 'archive_memories',
      'data', jsonb_build_object('outcome', 'success', 'project_id', v_rule.project_id, 'memory_ids', v_ids))));
  end if;
  update acta.forgetting_rules set next_pass_at = now() + case when cardinality(v_ids) < v_most then interval '1 hour' else '0' end
  where tenant_id = v_rule.tenant_id and project_id = v_rule.project_id;
  return true;
end
$$;

grant execute on function acta.forget_memories to :"engine_role";
