create table acta.compaction_rules (
  project_id uuid not null,
  next_pass_at timestamptz not null default now(), -- while it is leased, when the lease ends
  lease uuid,
  unread_days integer not null check (unread_days >= 0),
  tenant_id text collate "C" not null,
  set_by text collate "C" not null,
  model text, -- null while it is off
  last_error text,
  primary key (tenant_id, project_id),
  foreign key (tenant_id, project_id) references acta.projects on delete cascade
);

-- The source has no foreign key, since acta.withdraw_summary must still find this row once the source is erased.
create table acta.summary_sources (
  source_id uuid not null,
  summary_id uuid not null,
  tenant_id text collate "C" not null,
  primary key (tenant_id, source_id),
  foreign key (tenant_id, summary_id) references acta.memories on delete cascade
);

create index summary_sources_summary on acta.summary_sources (tenant_id, summary_id);

alter table acta.compaction_rules enable row level security;
alter table acta.summary_sources enable row level security;

create policy may_select on acta.compaction_rules for select to :"tenant_role" using (
  tenant_id = current_setting('acta.tenant_id', true) and (project_id in (select project_id from acta.my_projects)
    or nullif(current_setting('acta.scopes', true), '')::text[] && '{read,admin}'));
create policy admin on acta.compaction_rules to :"tenant_role" using (
  tenant_id = current_setting('acta.tenant_id', true) and 'admin' = any (nullif(current_setting('acta.scopes', true), '')::text[]));
create policy engine on acta.compaction_rules to :"engine_role" using (true);

grant select, insert, update on acta.compaction_rules to :"tenant_role";
grant select, update on acta.compaction_rules to :"engine_role";
