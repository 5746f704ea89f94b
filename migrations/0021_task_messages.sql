-- What people tell a model while it works on a task.
create table acta.task_messages (
  tenant_id text collate "C" not null,
  task_id uuid not null,
  n integer not null, -- from 1, drawn under the task's row lock
  author_id text collate "C" not null,
  text text not null,
  created_at timestamptz not null default now(),
  primary key (tenant_id, task_id, n)
);

alter table acta.task_messages enable row level security;

create policy visible on acta.task_messages for select to :"tenant_role" using (
  exists (select from acta.tasks where (tenant_id, task_id) = (task_messages.tenant_id, task_messages.task_id)));
create policy engine on acta.task_messages to :"engine_role" using (true);

grant select on acta.task_messages to :"tenant_role";
grant select, insert on acta.task_messages to :"engine_role";
