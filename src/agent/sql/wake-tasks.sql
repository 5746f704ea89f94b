-- Wakes the tasks whose awaited execution has left the queue, however it ended. Going by the rows as they stand, it
-- cannot miss one, and costs executions nothing.
create or replace function acta.wake_tasks() returns void
language plpgsql set jit = off as $$
declare
  t record;
begin
  for t in
    update acta.tasks set awaited_execution = null, due_at = now()
    where ctid = any (array(
      select ctid from acta.tasks parked
      where awaited_execution is not null and finished_at is null and not exists (
        select from acta.execution_queue where tenant_id = parked.tenant_id and execution_id = parked.awaited_execution)
      for update skip locked))
    returning tenant_id, assignee_id
  loop
    perform acta.announce_task(t.tenant_id, 'agent ' || t.assignee_id);
  end loop;
end
$$;
