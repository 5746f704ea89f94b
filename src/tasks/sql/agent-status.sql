-- Derived from all of an agent's tasks, also those that the caller cannot see, in at most three index probes.
create or replace function acta.agent_status(p_agent_id text) returns text
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_tenant_id constant text := current_setting('acta.tenant_id');
begin
  return case
    when exists (select from acta.tasks
      where tenant_id = v_tenant_id and assignee_id = p_agent_id and finished_at is null and not paused and status = 'in_progress')
    then 'running'
    when exists (select from acta.tasks where tenant_id = v_tenant_id and assignee_id = p_agent_id and finished_at is null and paused)
    then 'paused'
    when 'failed' = (select status from acta.tasks
      where tenant_id = v_tenant_id and assignee_id = p_agent_id and status in ('completed', 'failed') order by finished_at desc limit 1)
    then 'error'
    else 'idle' end;
end
$$;

grant execute on function acta.agent_status to :"tenant_role";
