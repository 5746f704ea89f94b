-- A message interrupts a wait for subtasks, which could otherwise keep it unread until they had all ended.
create or replace function acta.after_task_message() returns trigger
language plpgsql as $$
declare
  v_assignee_id text;
begin
  update acta.tasks set awaits_subtasks = false, due_at = now()
  where tenant_id = new.tenant_id and task_id = new.task_id and awaits_subtasks and finished_at is null
  returning assignee_id into v_assignee_id;
  if found then
    perform acta.announce_task(new.tenant_id, 'agent ' || v_assignee_id);
  end if;
  return null;
end
$$;

create or replace trigger after_task_message after insert on acta.task_messages
for each row execute function acta.after_task_message();
