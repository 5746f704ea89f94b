-- Returns done, also for a repeat, or else already_finished, lease_lost or open_subtasks.
create or replace function acta.finish_task(
  p_tenant_id text, p_task_id uuid, p_attempt integer, p_status text, p_result jsonb, p_error jsonb, p_cancel_subtasks boolean)
returns text
language plpgsql as $$
declare
  t constant acta.tasks := acta.lock_task_tree(p_tenant_id, p_task_id);
begin
  if t.finished_at is not null then
    return case
      when t.status = p_status and (p_status = 'cancelled' or (t.result, t.error) is not distinct from (p_result, p_error))
      then 'done' else 'already_finished' end;
  elsif p_status <> 'cancelled' and not acta.holds_task(t.attempts, p_attempt) then
    return 'lease_lost';
  elsif not p_cancel_subtasks
    and exists (select from acta.tasks where tenant_id = p_tenant_id and parent_id = p_task_id and finished_at is null) then
    return 'open_subtasks';
  end if;
  perform acta.close_task(t, p_status, p_result, p_error);
  return 'done';
end
$$;
