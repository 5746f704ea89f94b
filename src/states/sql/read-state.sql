-- All null if there is none. A plan made while the table was small would go on scanning it, so the index is pinned.
create or replace function acta.read_state(
  p_tenant_id text, p_state_key text, out row_id tid, out version bigint, out state_data jsonb, out state_hash bytea)
language plpgsql set enable_seqscan = off as $$
declare
  v_unused text := set_config('acta.tenant_id', p_tenant_id, true);
begin
  select state.ctid, state.version, state.state_data, state.state_hash into row_id, version, state_data, state_hash
  from acta.agent_states state where tenant_id = p_tenant_id and state_key = p_state_key and kind = 'action';
end
$$;
