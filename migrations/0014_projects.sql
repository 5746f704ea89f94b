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
