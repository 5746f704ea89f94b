-- Runs an action's preconditions, or all of a read-only action, for the API. The transaction is read-only.
create or replace function acta.look(p_execution jsonb, p_check_only boolean, out output jsonb, out error jsonb)
language plpgsql as $$
declare
  v_result record;
  v_detail text;
begin
  v_result := acta.perform(jsonb_populate_record(null::acta.execution_queue, p_execution), p_check_only);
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
