-- Runs executions that the caller's SERIALIZABLE transaction has taken from the queue, in order. It stops when the time
-- budget is spent, or at an error that it cannot judge here, and puts the members from there on back, claimed.
create or replace function acta.run_group(
  p_members acta.execution_queue[], p_budget_ms integer, p_lock_timeout_ms integer,
  out finished integer, out leftover json, out error_state text, out error_message text,
  out elapsed_ms double precision, out longest_ms double precision, out longest_action text, out news text)
language plpgsql as $$
declare
  v_finished acta.execution_queue[] := '{}';
  v_transitions acta.state_transitions[] := '{}';
  v_transition acta.state_transitions;
  v_began constant timestamptz := clock_timestamp();
  v_clock timestamptz := v_began;
  v_deadline timestamptz := v_clock + p_budget_ms * interval '1 ms';
  v_lock_timeout constant text := p_lock_timeout_ms;
  -- Errors are rare, so members share a savepoint until there is one.
  v_stride integer := 1000;
  v_saved integer;
  v_saved_transitions integer;
  v_longest interval := '0';
  e acta.execution_queue;
  v_result acta.performance;
  v_holds_any boolean := false;
  v_detail text;
  v_constraint text;
  v_unused text;
begin
  finished := 0;
  -- More than 64 savepoints would overflow PostgreSQL's subtransaction cache, which slows every other session.
  for savepoints in 1..60 loop
    v_saved := finished;
    v_saved_transitions := cardinality(v_transitions);
    begin
      for i in finished + 1 .. least(finished + v_stride, cardinality(p_members)) loop
        e := p_members[i];
        e.started_at := v_clock;
        v_unused := set_config('lock_timeout', v_lock_timeout, true);
        v_result := case when e.batch_id is null then acta.perform(e, 'run') else acta.perform_batch(e) end;
        e.output := v_result.output;
        e.error := v_result.error;
        e.status := case when e.error is null then 'success' else 'failed' end;
        v_transition := v_result.transition;
        if v_transition.version is not null then
          e.state_key := v_transition.state_key;
          e.state_version := v_transition.version;
          v_transitions := v_transitions || v_transition;
        elsif v_result.approval_ms is not null then
          e.status := 'awaiting_approval';
          e.ready_at := v_clock + v_result.approval_ms * interval '1 ms';
          v_holds_any := true;
        end if;
        v_clock := clock_timestamp();
        e.finished_at := v_clock;
        finished := i;
        v_finished[i] := e;
        if v_clock - e.started_at > v_longest then
          v_longest := v_clock - e.started_at;
          longest_action := e.action;
        end if;
        exit when v_clock > v_deadline;
      end loop;
    exception
      when serialization_failure or deadlock_detected then
        raise; -- the whole transaction may be doomed
      when others or assert_failure then
        v_stride := 1;
        v_clock := clock_timestamp();
        if finished > v_saved then
          -- The error undid the members that shared its savepoint. They run again, each under its own.
          finished := v_saved;
          v_finished := v_finished[:v_saved];
          v_transitions := v_transitions[:v_saved_transitions];
          v_deadline := v_clock + p_budget_ms * interval '1 ms';
          continue;
        end if;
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
        e.finished_at := v_clock;
        finished := finished + 1;
        v_finished[finished] := e;
    end;
    exit when finished = cardinality(p_members) or v_clock > v_deadline;
  end loop;

  elapsed_ms := date_part('epoch', v_clock - v_began) * 1000;
  longest_ms := date_part('epoch', v_longest) * 1000;
  leftover := '[]';
  if finished < cardinality(p_members) then
    with put_back as (
      insert into acta.execution_queue select * from unnest(p_members[finished + 1:])
      returning worker_id, tenant_id, execution_id, attempts, action, action_id, ctid as row
    )
    select json_agg(put_back) into leftover from put_back;
  end if;
  if cardinality(v_transitions) > 0 then
    insert into acta.state_transitions select * from unnest(v_transitions);
  end if;
  if v_holds_any then
    perform acta.hold_for_approval(array(select held from unnest(v_finished) held where status = 'awaiting_approval'));
    v_finished := array(select done from unnest(v_finished) done where status <> 'awaiting_approval');
  end if;
  if finished > 0 then
    news := acta.finish(v_finished);
  end if;
  if v_holds_any then
    news := '';
  end if;
end
$$;
