-- Gives an open task its final status, and cancels what is open below it. The caller holds the tree's lock.
create or replace function acta.close_task(t acta.tasks, p_status text, p_result jsonb, p_error jsonb) returns void
language plpgsql as $$
declare
  v_subtree constant uuid[] := array(
    select task_id from acta.tasks where tenant_id = t.tenant_id and root_id = t.root_id and t.task_id = any (path));
  v_cause constant jsonb := jsonb_build_object(
    'code', 'cancelled', 'message', format('Task %s, above it, ended as %s.', t.task_id, p_status));
  v_closed uuid[];
begin
  with closed as (
    update acta.tasks
    set leased = false, paused = false, due_at = null, finished_at = clock_timestamp(),
      status = case when task_id = t.task_id then p_status else 'cancelled' end,
      result = case when task_id = t.task_id then p_result end,
      error = case when task_id = t.task_id then p_error else v_cause end
    where tenant_id = t.tenant_id and task_id = any (v_subtree) and finished_at is null
    returning task_id
  )
  select array_agg(task_id) into v_closed from closed;
  -- What a completed task has queued is part of its work, unless that work is called off from above.
  perform acta.cancel_task_executions(
    t.tenant_id, case when p_status = 'completed' then array_remove(v_closed, t.task_id) else v_subtree end,
    format('Task %s ended as %s.', t.task_id, p_status));
  perform acta.announce_task(t.tenant_id, 'task ' || id) from unnest(v_closed) id;
  perform acta.require_flush();
end
$$;
