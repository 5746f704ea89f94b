-- Pauses or resumes a task and all that is open below it. Returns done, finished or paused_above.
create or replace function acta.pause_task(p_tenant_id text, p_task_id uuid, p_paused boolean) returns text
language plpgsql as $$
declare
  t constant acta.tasks := acta.lock_task_tree(p_tenant_id, p_task_id);
  v_assignees text[];
begin
  if t.finished_at is not null then
    return 'finished';
  elsif not p_paused and exists (select from acta.tasks where tenant_id = p_tenant_id and task_id = t.parent_id and paused) then
    return 'paused_above';
  end if;
  with changed as (
    update acta.tasks set paused = p_paused
    where tenant_id = p_tenant_id and root_id = t.root_id and p_task_id = any (path) and finished_at is null and paused <> p_paused
    returning assignee_id
  )
  select array_agg(distinct assignee_id) into v_assignees from changed;
  perform acta.announce_task(p_tenant_id, 'agent ' || id) from unnest(v_assignees) id where not p_paused;
  perform acta.require_flush();
  return 'done';
end
$$;
