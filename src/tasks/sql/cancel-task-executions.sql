-- Running ones are stopped too, since a run can end by going back to pending or to awaiting approval.
-- The caller holds the tree's lock.
create or replace function acta.cancel_task_executions(p_tenant_id text, p_task_ids uuid[], p_message text) returns void
language plpgsql as $$
declare
  v_ids constant uuid[] := array(
    select execution_id from acta.task_executions join acta.execution_queue using (tenant_id, execution_id)
    where tenant_id = p_tenant_id and task_id = any (p_task_ids));
  v_taken acta.execution_queue[];
  v_id uuid;
begin
  with taken as (
    delete from acta.execution_queue queue
    where ctid = any (array(
      select ctid from acta.execution_queue
      where tenant_id = p_tenant_id and execution_id = any (v_ids) and status <> 'running'
        and coalesce(batch_id, execution_id) = execution_id
      for update skip locked))
    returning queue
  )
  select array_agg(queue) into v_taken from taken;
  if v_taken is not null then
    perform acta.finish_cancelled(v_taken, 'cancelled', p_message);
  end if;
  for v_id in
    select execution_id from acta.execution_queue where tenant_id = p_tenant_id and execution_id = any (v_ids) order by 1
  loop
    perform acta.cancel(p_tenant_id, v_id, p_message);
  end loop;
end
$$;
