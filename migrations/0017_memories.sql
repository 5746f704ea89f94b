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
  fingerprint bytea, -- what a repeat shares with it: see acta.memory_fingerprint. A piece has none.
  metadata jsonb not null default '{}',
  content text not null,
  primary key (tenant_id, memory_id),
  foreign key (tenant_id, project_id) references acta.projects,
  foreign key (tenant_id, document_id) references acta.memories on delete cascade,
  check (visibility <> 'project' or project_id is not null)
);

create unique index memories_once on acta.memories (tenant_id, fingerprint) where deleted_at is null and fingerprint is not null;
create index memories_pieces on acta.memories (tenant_id, document_id, seq) where document_id is not null;
create index memories_listed on acta.memories (tenant_id, audience, memory_id) where document_id is null;
create index memories_policies on acta.memories (tenant_id, project_id) where record_type = 'policy' and document_id is null;
create index memories_project on acta.memories (tenant_id, project_id, memory_id) where project_id is not null and document_id is null;

-- Each version that an edit replaced.
create table acta.memory_versions (
  memory_id uuid not null,
  project_id uuid,
  replaced_at timestamptz not null default now(),
  version integer not null,
  importance real not null,
  tenant_id text collate "C" not null,
  visibility text collate "C" not null,
  audience text collate "C" not null,
  kind text collate "C" not null,
  record_type text collate "C" not null,
  source text collate "C",
  metadata jsonb not null,
  content text not null,
  primary key (tenant_id, memory_id, version),
  foreign key (tenant_id, memory_id) references acta.memories on delete cascade
);

-- Apart from the memories, so that a read rewrites no wide row and fires none of their triggers.
create table acta.memory_reads (
  memory_id uuid not null,
  read_at timestamptz not null default now(),
  tenant_id text collate "C" not null,
  primary key (tenant_id, memory_id),
  foreign key (tenant_id, memory_id) references acta.memories on delete cascade
) with (fillfactor = 80);

create table acta.forgetting_rules (
  project_id uuid not null,
  next_pass_at timestamptz not null default now(),
  unread_days integer check (unread_days > 0), -- null while it is off
  below_importance real not null,
  tenant_id text collate "C" not null,
  set_by text collate "C" not null,
  primary key (tenant_id, project_id),
  foreign key (tenant_id, project_id) references acta.projects on delete cascade
);

create view acta.my_audiences as
select ('agent ' || current_setting('acta.agent_id', true)) collate "C" as audience
union all select 'team'
union all select 'project ' || project_id from acta.my_projects;

alter table acta.memories enable row level security;

create policy may_select on acta.memories for select to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and audience = any (array(select audience from acta.my_audiences)));

grant select on acta.my_audiences, acta.memories to :"tenant_role";

create policy may_insert on acta.memories for insert to :"tenant_role" with check (
  tenant_id = current_setting('acta.tenant_id', true) and agent_id = current_setting('acta.agent_id', true)
  and (project_id is null or project_id = any (array(select project_id from acta.my_projects where role <> 'readonly'))));

-- Its author, and those who may only delete and restore it: see acta.keep_memory_version.
create policy may_update on acta.memories for update to :"tenant_role" using (
  tenant_id = current_setting('acta.tenant_id', true) and audience = any (array(select audience from acta.my_audiences)) and (
    agent_id = current_setting('acta.agent_id', true) and (project_id is null or visibility = 'private'
      or project_id = any (array(select project_id from acta.my_projects where role <> 'readonly')))
    or project_id = any (array(select project_id from acta.my_projects where role = 'owner'))
    or 'admin' = any (nullif(current_setting('acta.scopes', true), '')::text[])));

alter table acta.memory_versions enable row level security;
alter table acta.memory_reads enable row level security;
alter table acta.forgetting_rules enable row level security;

-- Sharing a memory does not share what it said while it was private.
create policy may_select on acta.memory_versions for select to :"tenant_role" using (
  tenant_id = current_setting('acta.tenant_id', true) and audience = any (array(select audience from acta.my_audiences))
  and exists (select from acta.memories m where m.tenant_id = memory_versions.tenant_id and m.memory_id = memory_versions.memory_id));

create policy may_select on acta.forgetting_rules for select to :"tenant_role" using (
  tenant_id = current_setting('acta.tenant_id', true) and (project_id in (select project_id from acta.my_projects)
    or nullif(current_setting('acta.scopes', true), '')::text[] && '{read,admin}'));

grant insert, update (
  project_id, visibility, kind, record_type, importance, source, metadata, content, pieces, archived_at, deleted_at
) on acta.memories to :"tenant_role";
grant usage on sequence acta.memories_seq_seq to :"tenant_role";
grant select on acta.memory_versions, acta.forgetting_rules to :"tenant_role";

create policy may_insert on acta.forgetting_rules for insert to :"tenant_role"
  with check (tenant_id = current_setting('acta.tenant_id', true) and (project_id in (select project_id from acta.my_projects where role = 'owner')
    or 'admin' = any (nullif(current_setting('acta.scopes', true), '')::text[])));
create policy may_update on acta.forgetting_rules for update to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and (project_id in (select project_id from acta.my_projects where role = 'owner')
    or 'admin' = any (nullif(current_setting('acta.scopes', true), '')::text[])));

grant insert, update on acta.forgetting_rules to :"tenant_role";
