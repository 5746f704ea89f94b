-- Runs one execution as its caller: reads its state, calls its action, and writes the state. The caller appends the
-- transition, since one insert for a whole group is much cheaper than one each.
create or replace function acta.perform(
  e acta.execution_queue, p_mode text,
  out output jsonb, out error jsonb, out transition acta.state_transitions)
language plpgsql as $$
declare
  v_state record;
  v_result acta_actions.result;
  -- Assigning a function's result is several times cheaper than PERFORM.
  v_unused text := set_config('app.tenant_id', e.tenant_id, true) || set_config('app.agent_id', e.caller_id, true)
    || set_config('acta.execution_id', e.execution_id::text, true);
  v_row tid;
  v_version bigint;
  v_data jsonb;
  v_hash bytea;
begin
  if e.state_key is not null then
    v_state := acta.read_state(e.tenant_id, e.state_key);
    v_row := v_state.row_id;
    v_version := v_state.version;
    v_data := v_state.state_data;
    v_hash := v_state.state_hash;
    if e.expected_version <> coalesce(v_version, 0) then
      raise sqlstate 'AC001' using detail = 'version_conflict', message = format(
        'State %s is at version %s, not %s.', e.state_key, coalesce(v_version, 0), e.expected_version);
    end if;
  end if;

  v_result := acta_actions.dispatch(
    e.action_id, p_mode, e.input, e.tenant_id, e.caller_id, e.claims, e.execution_id, v_data, v_version, null);
  -- Whatever the action set must reach neither Acta's writes nor the next execution.
  reset all;

  output := v_result.output;
  if v_result.refused is not null then
    error := jsonb_build_object('code', 'precondition_failed', 'message', v_result.message, 'precondition', v_result.refused);
  elsif v_result.state_patch is not null then
    transition := acta.write_state(
      e.tenant_id, coalesce(e.state_key, v_result.state_key), v_row, v_version, v_data, v_hash, v_result.state_patch,
      e.execution_id, e.action, e.caller_id);
  end if;
end
$$;
