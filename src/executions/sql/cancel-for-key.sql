-- Cancels up to 1,000 of the executions that a key submitted and that are not running. Returns how many.
create or replace function acta.cancel_for_key(p_tenant_id text, p_key_id text) returns integer
language plpgsql as $$
declare
  v_taken acta.execution_queue[];
begin
  with taken as (
    delete from acta.execution_queue queue
    where ctid = any (array(
      select ctid from acta.execution_queue
      where tenant_id = p_tenant_id and key_id = p_key_id and status <> 'running'
        and coalesce(batch_id, execution_id) = execution_id
      limit 1000 for update skip locked))
    returning queue
  )
  select coalesce(array_agg(queue), '{}') into v_taken from taken;
  perform acta.finish_cancelled(v_taken, 'cancelled', 'Its key was revoked.');
  return cardinality(v_taken);
end
$$;
