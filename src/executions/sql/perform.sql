-- Runs one execution as its caller: reads its state, calls its action, and writes the state. The caller appends the
-- transition, since one insert for a whole group is much cheaper than one each. p_mode is run, check or preview.
create or replace function acta.perform(e acta.execution_queue, p_mode text) returns acta.performance
language plpgsql as $$
declare
  v_state acta.found_state;
  v_result acta_actions.result;
  v_transition acta.state_transitions;
  v_error jsonb;
  -- Assigning a function's result is several times cheaper than PERFORM.
  v_unused text := set_config('app.tenant_id', e.tenant_id, true) || set_config('app.agent_id', e.caller_id, true)
    || set_config('acta.execution_id', e.execution_id::text, true)
    || case when e.trace_id <> e.execution_id then set_config('acta.trace_id', e.trace_id::text, true) end;
begin
  if e.state_key is not null then
    v_state := acta.read_state(e.tenant_id, e.state_key);
    if e.expected_version <> coalesce(v_state.version, 0) then
      raise sqlstate 'AC001' using detail = 'version_conflict', message = format(
        'State %s is at version %s, not %s.', e.state_key, coalesce(v_state.version, 0), e.expected_version);
    end if;
  end if;

  v_result := acta_actions.dispatch(
    e.action_id, case when e.undoes is not null then 'rollback' when e.approval ->> 'decision' = 'approved' then 'approved' else p_mode end,
    e.input, e.tenant_id, e.caller_id, e.claims, e.execution_id, v_state.state_data, v_state.version,
    e.undoes -> 'output');
  -- Whatever the action set must reach neither Acta's writes nor the next execution.
  reset all;

  if v_result.refused is not null then
    v_error := jsonb_build_object('code', 'precondition_failed', 'message', v_result.message, 'precondition', v_result.refused);
  elsif p_mode = 'preview' and e.state_key is not null then
    -- Not written, so that a preview holds no lock on a state.
    v_transition.patch := v_result.state_patch;
  elsif v_result.state_patch is not null or e.undoes ? 'restores_state' then
    v_transition := acta.write_state(
      e.tenant_id, coalesce(e.state_key, v_result.state_key),
      v_state.row_id, v_state.version, v_state.state_data, v_state.state_hash,
      coalesce(v_result.state_patch, acta.undo_patch(e.tenant_id, e.state_key, e.parent_id, v_state.state_data)),
      e.execution_id, e.action, e.caller_id);
  end if;
  if e.undoes is not null and v_error is null then
    perform acta.withdraw_messages(e.tenant_id, e.parent_id);
  end if;
  return row(v_result.output, v_error, v_transition, v_result.approval_ms, v_result.step_rows, v_state.state_data)::acta.performance;
end
$$;
