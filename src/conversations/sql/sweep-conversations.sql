-- Deletes some expired conversations, and says how many. It runs as the owner, since the engine may see none of them.
create or replace function acta.sweep_conversations() returns integer
language sql security definer set search_path = pg_catalog, pg_temp as $$
  with expired as materialized (
    select tenant_id, state_key, kind from acta.conversations where expires_at <= now()
    order by expires_at limit 50 for update skip locked
  ),
  swept as (
    delete from acta.agent_states state using expired
    where (state.tenant_id, state.state_key, state.kind) = (expired.tenant_id, expired.state_key, expired.kind)
    returning 1
  )
  select count(*)::integer from swept
$$;
