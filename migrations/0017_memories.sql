create table acta.memories (
  memory_id uuid not null,
  project_id uuid,
  document_id uuid, -- in a piece of a long document
  seq bigint generated always as identity, -- the order of storing
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  archived_at timestamptz,
  deleted_at timestamptz,
  version integer not null default 1,
  pieces integer not null default 0, -- of a long document, which is searched only through them
  importance real not null default 0.5,
  tenant_id text collate "C" not null,
  agent_id text collate "C" not null, -- its author
  visibility text collate "C" not null check (visibility in ('private', 'project', 'team')),
  -- Who may read it, as one value that an index can lead with. See acta.my_audiences.
  audience text collate "C" not null generated always as (
    case visibility when 'private' then 'agent ' || agent_id when 'project' then 'project ' || project_id::text else 'team' end
  ) stored,
  searchable boolean not null generated always as (deleted_at is null and archived_at is null and pieces = 0) stored,
  kind text collate "C" not null default 'semantic',
  record_type text collate "C" not null default 'finding',
  source text collate "C",
  metadata jsonb not null default '{}',
  content text not null,
  primary key (tenant_id, memory_id),
  foreign key (tenant_id, project_id) references acta.projects
);

create view acta.my_audiences as
select ('agent ' || current_setting('acta.agent_id', true)) collate "C" as audience
union all select 'team'
union all select 'project ' || project_id from acta.my_projects;

alter table acta.memories enable row level security;

create policy may_select on acta.memories for select to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and audience = any (array(select audience from acta.my_audiences)));

grant select on acta.my_audiences, acta.memories to :"tenant_role";
