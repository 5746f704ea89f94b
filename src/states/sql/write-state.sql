-- Merges a patch into a state and appends the transition. p_before is all null for a new state. Returns the version.
create or replace function acta.write_state(
  p_tenant_id text, p_state_key text, p_before acta.agent_states, p_patch jsonb,
  p_execution_id uuid, p_action text, p_caller_id text) returns bigint
language plpgsql as $$
declare
  v_data constant jsonb := coalesce(p_before.state_data || p_patch, p_patch);
  v_hash constant bytea := sha256(convert_to(v_data::text, 'UTF8'));
  v_version constant bigint := coalesce(p_before.version, 0) + 1;
  v_now constant timestamptz := clock_timestamp();
begin
  if p_before.version is null then
    insert into acta.agent_states values (p_tenant_id, p_state_key, v_version, v_data, v_hash, v_now, v_now)
    on conflict do nothing;
    if not found then
      raise sqlstate 'AC001' using detail = 'state_exists', message = format('State %s exists already.', p_state_key);
    end if;
  else
    update acta.agent_states set version = v_version, state_data = v_data, state_hash = v_hash, updated_at = v_now
    where tenant_id = p_tenant_id and state_key = p_state_key and version = p_before.version;
    if not found then
      raise exception 'State % was not written.', p_state_key using errcode = 'internal_error';
    end if;
  end if;

  insert into acta.state_transitions values (
    p_tenant_id, p_state_key, v_version, p_execution_id, p_action, p_caller_id,
    p_before.state_data ->> 'step', v_data ->> 'step', p_patch, p_before.state_hash, v_hash, v_now);
  return v_version;
end
$$;
