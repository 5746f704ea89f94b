-- Cancels up to 1,000 of the executions that a key submitted and that are not running. Returns how many.
-- Rollbacks are left, or a saga would stay half done.
create or replace function acta.cancel_for_key(p_tenant_id text, p_key_id text) returns integer
language plpgsql as $$
declare
  v_taken acta.execution_queue[];
begin
  with taken as (
    delete from acta.execution_queue queue
    where ctid = any (array(
      select ctid from acta.execution_queue work
      where tenant_id = p_tenant_id and status <> 'running' and undoes is null
        -- A follow-up gets its parent's key only when a worker checks it.
        and p_key_id = coalesce(key_id, (
          select key_id from acta.execution_log where tenant_id = p_tenant_id and execution_id = work.parent_id))
        and coalesce(batch_id, execution_id) = execution_id
      limit 1000 for update skip locked))
    returning queue
  )
  select coalesce(array_agg(queue), '{}') into v_taken from taken;
  perform acta.finish_cancelled(v_taken, 'cancelled', 'Its key was revoked.');
  return cardinality(v_taken);
end
$$;
