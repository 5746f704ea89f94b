-- Runs an atomic batch in order, logs its followers, and answers for its leader as acta.perform does. If any item
-- fails it raises, so that all are undone, with an error that names the item.
create or replace function acta.perform_batch(p_leader acta.execution_queue) returns acta.performance
language plpgsql as $$
declare
  e acta.execution_queue;
  v_error jsonb;
  v_first acta.performance;
  v_item integer := -1;
  v_result acta.performance;
  v_transition acta.state_transitions;
  v_followers acta.execution_queue[] := '{}';
  v_detail text;
  v_constraint text;
begin
  begin
    foreach e in array p_leader || acta.take_followers(p_leader.batch_id) loop
      v_item := v_item + 1;
      e.started_at := clock_timestamp();
      v_result := acta.perform(e, 'run');
      v_error := case when v_result.approval_ms is null then v_result.error else jsonb_build_object(
        'code', 'approval_required', 'message', 'This needs approval, which an atomic batch cannot wait for. Use a saga.') end;
      exit when v_error is not null;
      v_transition := v_result.transition;
      if v_item = 0 then
        v_first := v_result;
        continue;
      end if;
      if v_transition.version is not null then
        e.state_key := v_transition.state_key;
        e.state_version := v_transition.version;
        insert into acta.state_transitions select (v_transition).*;
      end if;
      e.status := 'success';
      e.output := v_result.output;
      e.attempts := p_leader.attempts;
      e.finished_at := clock_timestamp();
      v_followers := v_followers || e;
    end loop;
  -- Only the logging of the failure follows, so the timeout can be caught.
  exception when others or assert_failure or query_canceled then
    if acta.is_transient(sqlstate) or v_item < 0 then
      raise;
    end if;
    get stacked diagnostics v_detail = pg_exception_detail, v_constraint = constraint_name;
    v_error := acta.describe_error(sqlstate, sqlerrm, v_detail, v_constraint);
  end;

  if v_error is not null then
    raise sqlstate 'AC004' using detail = v_error || jsonb_build_object(
      'item', v_item, 'message', format('Item %s (%s): %s', v_item, e.action, v_error ->> 'message'));
  end if;
  perform acta.finish(v_followers);
  return v_first;
end
$$;
