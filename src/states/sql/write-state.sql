-- Merges a patch into the state that acta.read_state gave in this transaction, or creates the state if that was null.
-- Returns the transition, which the caller must append.
create or replace function acta.write_state(
  p_tenant_id text, p_state_key text, p_row tid, p_version bigint, p_data jsonb, p_hash bytea, p_patch jsonb,
  p_execution_id uuid, p_action text, p_caller_id text) returns acta.state_transitions
language plpgsql set enable_seqscan = off as $$
declare
  v_data constant jsonb := coalesce(p_data || p_patch, p_patch);
  v_hash constant bytea := sha256(convert_to(v_data::text, 'UTF8'));
  v_now constant timestamptz := clock_timestamp();
  v_unused text := set_config('acta.tenant_id', p_tenant_id, true);
begin
  if p_row is null then
    insert into acta.agent_states values (p_tenant_id, p_state_key, 1, v_data, v_hash, v_now, v_now)
    on conflict do nothing;
    if not found then
      raise sqlstate 'AC001' using detail = 'state_exists', message = format('State %s exists already.', p_state_key);
    end if;
  else
    update acta.agent_states set version = p_version + 1, state_data = v_data, state_hash = v_hash, updated_at = v_now
    where ctid = p_row;
    if not found then
      raise exception 'State % was not written.', p_state_key using errcode = 'internal_error';
    end if;
  end if;

  return row(
    p_tenant_id, p_state_key, coalesce(p_version, 0) + 1, p_execution_id, p_action, p_caller_id,
    p_data ->> 'step', v_data ->> 'step', p_patch, p_hash, v_hash, v_now)::acta.state_transitions;
end
$$;
