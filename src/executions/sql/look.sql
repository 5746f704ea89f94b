-- Runs actions for the API, and leaves nothing changed: their preconditions (check), all of read-only actions (run),
-- or all of any action, rolled back (preview). It answers in order, and begins no more once the budget is spent.
create or replace function acta.look(p_executions jsonb, p_mode text, p_budget_ms integer)
returns table (
  execution_id uuid, created_at text, output jsonb, error jsonb, approval_ms double precision, preview jsonb,
  elapsed_ms double precision)
language plpgsql as $$
declare
  v_members constant acta.execution_queue[] :=
    array(select member from jsonb_populate_recordset(null::acta.execution_queue, p_executions) member);
  v_ids constant uuid[] := acta.new_execution_ids(now(), cardinality(v_members));
  v_deadline constant timestamptz := now() + p_budget_ms * interval '1 ms';
  v_began timestamptz;
  v_cancelled boolean := false;
  e acta.execution_queue;
  v_result acta.performance;
  v_detail text;
  v_constraint text;
begin
  created_at := acta.iso_time(now());
  for i in 1..cardinality(v_members) loop
    v_began := clock_timestamp();
    -- A timeout fires once, so whatever ran after it would have none.
    exit when v_cancelled or (i > 1 and v_began > v_deadline);
    e := v_members[i];
    execution_id := v_ids[i];
    e.execution_id := execution_id;
    begin
      v_result := acta.perform(e, p_mode);
      output := v_result.output;
      error := v_result.error;
      approval_ms := v_result.approval_ms;
      if p_mode = 'preview' then
        preview := acta.describe_preview(e, v_result);
        raise sqlstate 'AC998';
      end if;
    exception
      when sqlstate 'AC998' then
        null;
      when serialization_failure or deadlock_detected then
        raise;
      when others or assert_failure or query_canceled then
        get stacked diagnostics v_detail = pg_exception_detail, v_constraint = constraint_name;
        v_cancelled := sqlstate = '57014';
        error := acta.describe_error(sqlstate, sqlerrm, v_detail, v_constraint);
        output := null;
        approval_ms := null;
    end;
    elapsed_ms := date_part('epoch', clock_timestamp() - v_began) * 1000;
    return next;
  end loop;
end
$$;
