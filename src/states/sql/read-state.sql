-- All null if there is none. A plan made while the table was small would go on scanning it, so the index is pinned.
create or replace function acta.read_state(p_tenant_id text, p_state_key text) returns acta.found_state
language plpgsql set enable_seqscan = off as $$
declare
  v_unused text := set_config('acta.tenant_id', p_tenant_id, true);
  v_state acta.found_state;
begin
  select ctid, version, state_data, state_hash into v_state
  from acta.agent_states where tenant_id = p_tenant_id and state_key = p_state_key and kind = 'action';
  return v_state;
end
$$;
