-- Stores a memory as the running action's caller, in its transaction, and returns its id.
create or replace function acta.remember(p_memory jsonb) returns uuid
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  v_execution_id constant uuid := nullif(current_setting('acta.execution_id', true), '');
  v_tenant_id constant text := current_setting('app.tenant_id', true);
  v_agent_id constant text := current_setting('app.agent_id', true);
  v_project_id constant uuid := p_memory ->> 'project_id';
  v_fault constant text := case
    when v_execution_id is null then 'can be called only by an action'
    when coalesce(p_memory ->> 'content', '') !~ '\S' or length(p_memory ->> 'content') > 32000
      then 'takes content of 1 to 32,000 characters'
    when (p_memory ->> 'importance')::numeric not between 0 and 1 then 'takes an importance from 0 to 1'
    when length(p_memory ->> 'source') not between 1 and 512 then 'takes a source of 1 to 512 characters'
    when jsonb_typeof(p_memory -> 'metadata') not in ('object', 'null') or octet_length(p_memory ->> 'metadata') > 16384
      then 'takes metadata that is an object of at most 16 KiB'
  end;
  v_id uuid;
begin
  if v_fault is not null then
    raise invalid_parameter_value using message = format('step.remember %s.', v_fault);
  elsif v_project_id is not null and not exists (
    select from acta.project_members
    where tenant_id = v_tenant_id and project_id = v_project_id and agent_id = v_agent_id and role <> 'readonly'
  ) then
    raise insufficient_privilege using message = format('%s may not write memories in the project %s.', v_agent_id, v_project_id);
  end if;
  select memory_id into v_id from acta.store_memories(v_tenant_id, v_agent_id, jsonb_build_array(p_memory - 'pieces'));
  perform acta.append_events(jsonb_build_array(jsonb_build_object(
    'tenant_id', v_tenant_id, 'agent_id', v_agent_id, 'type', 'audit', 'operation', 'store_memory', 'execution_id', v_execution_id,
    'trace_id', nullif(current_setting('acta.trace_id', true), ''), 'data', jsonb_build_object('outcome', 'success', 'memory_id', v_id))));
  return v_id;
end
$$;

grant execute on function acta.remember to :"action_role";
