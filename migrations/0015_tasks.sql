-- A finished task has no open subtask. Whatever could break that takes acta.lock_task_tree first.
create table acta.tasks (
  tenant_id text collate "C" not null,
  task_id uuid not null, -- a UUIDv7
  parent_id uuid,
  root_id uuid not null,
  path uuid[] not null, -- from the root to itself, so that a subtree is a filter on its tree
  project_id uuid,
  trace_id uuid not null,
  assigner_id text collate "C" not null,
  assignee_id text collate "C" not null,
  overseers text[] collate "C" not null, -- its assigner, and the assigners and assignees of the tasks above it
  goal text not null,
  constraints jsonb not null,
  acceptance_criteria jsonb not null,
  result_schema jsonb,
  priority smallint not null,
  status text collate "C" not null default 'pending'
    check (status in ('pending', 'in_progress', 'completed', 'failed', 'cancelled')),
  result jsonb,
  error jsonb,
  leased boolean not null default false,
  due_at timestamptz, -- when its lease ends, or else since when it can be claimed; null keeps it from every claim
  attempts integer not null default 0, -- claims so far, and the fence
  lapses integer not null default 0, -- leases that expired; only these count towards max_attempts
  max_attempts integer not null,
  -- These concern a task that a model works on. Each budget covers the subtree, and null leaves it to the default.
  difficulty text not null default 'normal' check (difficulty in ('easy', 'normal', 'hard')),
  max_steps integer,
  max_tokens bigint,
  max_seconds integer,
  max_depth integer,
  paused boolean not null default false,
  key_hash bytea,
  request_hash bytea,
  created_at timestamptz not null,
  started_at timestamptz,
  finished_at timestamptz,
  primary key (tenant_id, task_id),
  foreign key (tenant_id, assignee_id) references acta.agents,
  foreign key (tenant_id, project_id) references acta.projects
);

create index tasks_ready on acta.tasks (tenant_id, assignee_id, priority desc, created_at)
  where not leased and not paused and due_at is not null;
-- These two give an agent's status.
create index tasks_open on acta.tasks (tenant_id, assignee_id, paused, status) where finished_at is null;
create index tasks_ended on acta.tasks (tenant_id, assignee_id, finished_at) where status in ('completed', 'failed');
create index tasks_leased on acta.tasks (due_at) where leased;
create index tasks_assignee on acta.tasks (tenant_id, assignee_id, task_id);
create index tasks_assigner on acta.tasks (tenant_id, assigner_id, task_id);
create index tasks_project on acta.tasks (tenant_id, project_id, task_id) where project_id is not null;
create index tasks_parent on acta.tasks (tenant_id, parent_id, task_id) where parent_id is not null;
create index tasks_root on acta.tasks (tenant_id, root_id, task_id);
create index tasks_status on acta.tasks (tenant_id, status, task_id);
create unique index tasks_key on acta.tasks (tenant_id, key_hash) where key_hash is not null;

-- Apart from the executions, so that those without a task pay for no column and no index.
create table acta.task_executions (
  tenant_id text collate "C" not null,
  task_id uuid not null,
  execution_id uuid not null,
  primary key (tenant_id, task_id, execution_id)
);
create index task_executions_execution on acta.task_executions (tenant_id, execution_id);

alter table acta.tasks enable row level security;
alter table acta.task_executions enable row level security;

create policy visible on acta.tasks for select to :"tenant_role" using (
  tenant_id = current_setting('acta.tenant_id', true) and (
    (select nullif(current_setting('acta.scopes', true), '')::text[] && '{read,admin}')
    or current_setting('acta.agent_id', true) = any (overseers || assignee_id)
    or project_id in (select project_id from acta.my_projects)));
create policy visible on acta.task_executions for select to :"tenant_role" using (
  exists (select from acta.tasks where (tenant_id, task_id) = (task_executions.tenant_id, task_executions.task_id)));
create policy engine on acta.tasks to :"engine_role" using (true);
create policy engine on acta.task_executions to :"engine_role" using (true);

grant select on acta.tasks, acta.task_executions to :"tenant_role";
grant select, insert, update on acta.tasks to :"engine_role";
grant select, insert on acta.task_executions to :"engine_role";
