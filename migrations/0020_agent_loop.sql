-- A parked task is in progress with no lease. Its due_at is the end of its time budget, until what it awaits is over.
alter table acta.tasks
  add column awaited_execution uuid,
  add column awaits_subtasks boolean not null default false;

create index tasks_awaiting on acta.tasks (tenant_id, awaited_execution) where awaited_execution is not null and finished_at is null;
create index agents_with_model on acta.agents (tenant_id, agent_id) where model is not null;

-- A model's conversation, from which any worker can go on. It is unmasked, so no key can read it, and it is deleted
-- when its task ends. acta.events has the record.
create table acta.task_turns (
  tenant_id text collate "C" not null,
  task_id uuid not null,
  n integer not null,
  turn jsonb not null,
  primary key (tenant_id, task_id, n)
);

-- What a task and all below it have used. Written under the tree's lock, and apart from the task, whose lease could
-- not be renewed while its subtasks held its row.
create table acta.task_usage (
  tenant_id text collate "C" not null,
  task_id uuid not null,
  steps integer not null default 0,
  tokens bigint not null default 0,
  own_steps integer not null default 0, -- so that a step which is begun again is counted once
  primary key (tenant_id, task_id)
);

alter table acta.task_turns enable row level security;
alter table acta.task_usage enable row level security;

create policy engine on acta.task_turns to :"engine_role" using (true);
create policy visible on acta.task_usage for select to :"tenant_role" using (
  exists (select from acta.tasks where (tenant_id, task_id) = (task_usage.tenant_id, task_usage.task_id)));
create policy engine on acta.task_usage to :"engine_role" using (true);

grant select, insert, delete on acta.task_turns to :"engine_role";
grant select on acta.task_usage to :"tenant_role";
grant select, insert, update on acta.task_usage to :"engine_role";
