-- Runs an action's preconditions, or all of a read-only action, for the API. The transaction is read-only.
create or replace function acta.look(
  p_execution jsonb, p_mode text, out execution_id uuid, out created_at text, out output jsonb, out error jsonb)
language plpgsql as $$
declare
  e acta.execution_queue := jsonb_populate_record(null::acta.execution_queue, p_execution);
  v_result record;
  v_detail text;
begin
  created_at := acta.iso_time(now());
  execution_id := (acta.new_execution_ids(now(), 1))[1];
  e.execution_id := execution_id;
  v_result := acta.perform(e, p_mode);
  output := v_result.output;
  error := v_result.error;
exception
  when serialization_failure or deadlock_detected then
    raise;
  -- Nothing runs after this in the transaction, so the timeout can be caught.
  when others or assert_failure or query_canceled then
    get stacked diagnostics v_detail = pg_exception_detail;
    error := acta.describe_error(sqlstate, sqlerrm, v_detail, null);
end
$$;
