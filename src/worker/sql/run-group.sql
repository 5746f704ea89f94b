-- Runs claimed executions in order, in the caller's SERIALIZABLE transaction. It stops when the time budget is spent,
-- or at an error that it cannot judge here, and puts the members from there on back, still claimed.
create or replace function acta.run_group(
  p_worker_id integer, p_rows tid[], p_ids uuid[], p_attempts integer[], p_budget_ms integer, p_lock_timeout_ms integer,
  out finished integer, out leftover json, out error_state text, out error_message text,
  out longest_ms double precision, out longest_action text, out freed_lanes boolean)
language plpgsql as $$
declare
  v_members constant acta.execution_queue[] := acta.take_members(p_worker_id, p_rows, p_ids, p_attempts);
  v_finished acta.execution_queue[] := '{}';
  v_clock timestamptz := clock_timestamp();
  v_deadline constant timestamptz := v_clock + p_budget_ms * interval '1 ms';
  v_lock_timeout constant text := p_lock_timeout_ms;
  v_longest interval := '0';
  e acta.execution_queue;
  v_result acta_actions.result;
  v_detail text;
  v_constraint text;
  v_unused text;
begin
  finished := 0;
  freed_lanes := false;
  foreach e in array v_members loop
    begin
      v_unused := set_config('lock_timeout', v_lock_timeout, true);
      v_result := acta.perform(e, false);
      if v_result.refused is null then
        e.status := 'success';
        e.output := v_result.output;
        e.state_key := coalesce(e.state_key, v_result.state_key);
      else
        e.status := 'failed';
        e.error := acta.describe_refusal(v_result.refused, v_result.message);
      end if;
    exception
      when serialization_failure or deadlock_detected then
        raise; -- the whole transaction may be doomed
      when others or assert_failure then
        -- A constraint, for one, may fail only because members share now(). Such an error counts only for a group's
        -- first member, which runs exactly as it would alone.
        if acta.is_transient(sqlstate) or (finished > 0 and sqlstate !~ '^(AC|P0|22)') then
          error_state := sqlstate;
          error_message := sqlerrm;
          exit;
        end if;
        get stacked diagnostics v_detail = pg_exception_detail, v_constraint = constraint_name;
        e.status := 'failed';
        e.error := acta.describe_error(sqlstate, sqlerrm, v_detail, v_constraint);
    end;

    e.started_at := v_clock;
    v_clock := clock_timestamp();
    e.finished_at := v_clock;
    finished := finished + 1;
    v_finished[finished] := e;
    freed_lanes := freed_lanes or e.lane is not null;
    if v_clock - e.started_at > v_longest then
      v_longest := v_clock - e.started_at;
      longest_action := e.action;
    end if;
    exit when v_clock > v_deadline;
  end loop;

  longest_ms := date_part('epoch', v_longest) * 1000;
  leftover := '[]';
  if finished < cardinality(v_members) then
    with put_back as (
      insert into acta.execution_queue select * from unnest(v_members[finished + 1:]) returning execution_id, ctid
    )
    select json_agg(json_build_array(execution_id, ctid)) into leftover from put_back;
  end if;
  if finished > 0 then
    perform acta.finish(v_finished);
  end if;
end
$$;
