-- Queues an execution from the user's own transaction, trigger or action, and returns its id. Inside an action it is
-- a follow-up, and belongs to that execution's tenant and caller.
create or replace function acta.enqueue(
  action text, input jsonb default '{}', tenant_id text default null, agent_id text default null,
  run_at timestamptz default null, priority integer default 0, idempotency_key text default null) returns uuid
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  v_parent_id constant uuid := nullif(current_setting('acta.execution_id', true), '');
  v_own_tenant constant text := nullif(current_setting('app.tenant_id', true), '');
  v_own_agent constant text := nullif(current_setting('app.agent_id', true), '');
  v_tenant constant text := coalesce(enqueue.tenant_id, v_own_tenant);
  v_agent constant text := coalesce(case when v_parent_id is null then enqueue.agent_id end, v_own_agent, 'sql');
begin
  if v_tenant is null then
    raise invalid_parameter_value using message = 'acta.enqueue needs a tenant: pass tenant_id => ''name'', or set app.tenant_id.';
  elsif v_parent_id is not null and v_tenant is distinct from v_own_tenant then
    raise invalid_parameter_value using message = 'An action can enqueue only for its own tenant.';
  elsif v_parent_id is null and not exists (select from acta.tenants known where known.tenant_id = v_tenant) then
    raise undefined_object using message = format('There is no tenant "%s".', v_tenant);
  elsif length(v_agent) not between 1 and 128 then
    raise invalid_parameter_value using message = 'An agent''s id has 1 to 128 characters.';
  end if;
  return acta.queue_unchecked(
    v_tenant, v_agent, null, null, action, input, case when v_parent_id is null then 'sql' else 'chain' end, v_parent_id,
    run_at, priority, idempotency_key);
end
$$;
