-- Runs one execution as its caller: reads its state, calls its action, and writes the state.
create or replace function acta.perform(e acta.execution_queue, p_check_only boolean) returns acta_actions.result
language plpgsql as $$
declare
  v_state acta.agent_states;
  v_result acta_actions.result;
  -- Assigning a function's result is several times cheaper than PERFORM.
  v_unused text := set_config('app.tenant_id', e.tenant_id, true) || set_config('app.agent_id', e.caller_id, true);
begin
  if e.state_key is not null then
    v_unused := set_config('acta.tenant_id', e.tenant_id, true);
    select * into v_state from acta.agent_states where tenant_id = e.tenant_id and state_key = e.state_key;
    if e.expected_version <> coalesce(v_state.version, 0) then
      raise sqlstate 'AC001' using detail = 'version_conflict', message = format(
        'State %s is at version %s, not %s.', e.state_key, coalesce(v_state.version, 0), e.expected_version);
    end if;
  end if;

  v_result := acta_actions.dispatch(
    e.action_id, p_check_only, e.input, e.tenant_id, e.caller_id, e.claims, e.execution_id,
    v_state.state_data, v_state.version);
  -- Whatever the action set must reach neither Acta's writes nor the next execution.
  reset all;

  if v_result.state_patch is not null then
    v_unused := set_config('acta.tenant_id', e.tenant_id, true);
    v_unused := acta.write_state(
      e.tenant_id, coalesce(e.state_key, v_result.state_key), v_state, v_result.state_patch,
      e.execution_id, e.action, e.caller_id);
  end if;
  return v_result;
end
$$;
