create table acta.projects (
  tenant_id text collate "C" not null references acta.tenants,
  project_id uuid not null,
  name text not null,
  created_by text collate "C" not null,
  created_at timestamptz not null default now(),
  primary key (tenant_id, project_id)
);

create table acta.project_members (
  tenant_id text collate "C" not null,
  project_id uuid not null,
  agent_id text collate "C" not null,
  role text not null check (role in ('owner', 'member', 'readonly')),
  created_at timestamptz not null default now(),
  primary key (tenant_id, project_id, agent_id),
  foreign key (tenant_id, project_id) references acta.projects,
  foreign key (tenant_id, agent_id) references acta.agents
);

create index project_members_agent on acta.project_members (tenant_id, agent_id, project_id) include (role);

-- The calling agent's projects, for policies. A view reads as its owner, so a policy on the members themselves can use it.
create view acta.my_projects with (security_barrier) as
select project_id, role from acta.project_members
where tenant_id = current_setting('acta.tenant_id', true) and agent_id = current_setting('acta.agent_id', true);

alter table acta.projects enable row level security;
alter table acta.project_members enable row level security;

grant select on acta.my_projects to :"tenant_role";

-- The projects whose members the calling agent may change.
create view acta.managed_projects with (security_barrier) as
select project_id from acta.projects
where tenant_id = current_setting('acta.tenant_id', true) and (
  'admin' = any (nullif(current_setting('acta.scopes', true), '')::text[])
  or project_id in (select project_id from acta.my_projects where role = 'owner'));

create policy may_select on acta.projects for select to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and (
    nullif(current_setting('acta.scopes', true), '')::text[] && '{read,admin}'
    or project_id in (select project_id from acta.my_projects)));

create policy may_select on acta.project_members for select to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and (
    nullif(current_setting('acta.scopes', true), '')::text[] && '{read,admin}'
    or project_id in (select project_id from acta.my_projects)));
create policy may_insert on acta.project_members for insert to :"tenant_role"
  with check (tenant_id = current_setting('acta.tenant_id', true) and project_id in (select project_id from acta.managed_projects));
create policy may_update on acta.project_members for update to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and project_id in (select project_id from acta.managed_projects));
create policy may_delete on acta.project_members for delete to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and (
    agent_id = current_setting('acta.agent_id', true) or project_id in (select project_id from acta.managed_projects)));

create policy may_insert on acta.agents for insert to :"tenant_role"
  with check (tenant_id = current_setting('acta.tenant_id', true) and (
    agent_id = current_setting('acta.agent_id', true) or 'admin' = any (nullif(current_setting('acta.scopes', true), '')::text[])));
create policy may_update on acta.agents for update to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and (
    agent_id = current_setting('acta.agent_id', true) or 'admin' = any (nullif(current_setting('acta.scopes', true), '')::text[])));

-- Projects are made only by acta.create_project, so that none is without an owner.
grant select on acta.projects, acta.managed_projects to :"tenant_role";
grant select, insert, update (role), delete on acta.project_members to :"tenant_role";
-- All but the role and capabilities take the admin scope: see acta.guard_agent_setup.
grant insert (tenant_id, agent_id, role, capabilities, model, large_model, system_prompt, actions, tools, claims, max_steps),
  update (role, capabilities, model, large_model, system_prompt, actions, tools, claims, max_steps) on acta.agents to :"tenant_role";
