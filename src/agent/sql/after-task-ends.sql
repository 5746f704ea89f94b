-- Forgets a model's conversation, and wakes a parent that has no open subtask left. Parking holds the tree's lock, as
-- ending does, so one of the two sees the other.
create or replace function acta.after_task_ends() returns trigger
language plpgsql set enable_seqscan = off as $$
begin
  delete from acta.task_turns where tenant_id = new.tenant_id and task_id = new.task_id;
  update acta.tasks set awaits_subtasks = false, due_at = now()
  where tenant_id = new.tenant_id and task_id = new.parent_id and awaits_subtasks and finished_at is null
    and not exists (select from acta.tasks where tenant_id = new.tenant_id and parent_id = new.parent_id and finished_at is null);
  return null;
end
$$;

create or replace trigger after_task_ends after update of finished_at on acta.tasks
for each row when (old.finished_at is null and new.finished_at is not null) execute function acta.after_task_ends();
