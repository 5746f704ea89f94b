-- Runs an action for the API, and leaves nothing changed: its preconditions (check), all of a read-only action (run),
-- or all of any action, rolled back (preview).
create or replace function acta.look(
  p_execution jsonb, p_mode text,
  out execution_id uuid, out created_at text, out output jsonb, out error jsonb, out approval_ms double precision,
  out preview jsonb)
language plpgsql as $$
declare
  e acta.execution_queue := jsonb_populate_record(null::acta.execution_queue, p_execution);
  v_result acta.performance;
  v_detail text;
  v_constraint text;
begin
  created_at := acta.iso_time(now());
  execution_id := (acta.new_execution_ids(now(), 1))[1];
  e.execution_id := execution_id;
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
  -- Nothing runs after this in the transaction, so the timeout can be caught.
  when others or assert_failure or query_canceled then
    get stacked diagnostics v_detail = pg_exception_detail, v_constraint = constraint_name;
    error := acta.describe_error(sqlstate, sqlerrm, v_detail, v_constraint);
end
$$;
