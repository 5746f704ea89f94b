-- The keyword index, kept by acta.index_memories. Searches read only its primary key.
create table acta.memory_terms (
  seq bigint not null,
  frequency real not null,
  length real not null, -- of the whole memory, in terms
  project_id uuid,
  tenant_id text collate "C" not null,
  audience text collate "C" not null,
  term text collate "C" not null,
  primary key (tenant_id, audience, term, seq) include (frequency, length, project_id)
) with (autovacuum_vacuum_insert_scale_factor = 0.02, autovacuum_vacuum_scale_factor = 0.05);

-- What each memory was indexed under, so that all of it can be erased even after an upgrade has changed the stemmer.
create table acta.memory_term_lists (
  seq bigint primary key,
  length integer not null,
  terms text[] collate "C" not null
);

-- Rows to be summed. A writer adds one of its own, so that no writer waits for another.
create table acta.memory_totals (
  memories bigint not null,
  length bigint not null,
  project_id uuid,
  tenant_id text collate "C" not null,
  audience text collate "C" not null,
  total_id bigint generated always as identity,
  primary key (tenant_id, audience, total_id)
);

create index memories_searchable on acta.memories (seq) where searchable;
create index memories_neighbours on acta.memories (tenant_id, audience, source, seq) where searchable and source is not null;

alter table acta.memory_terms enable row level security;
alter table acta.memory_term_lists enable row level security;
alter table acta.memory_totals enable row level security;

create policy may_select on acta.memory_terms for select to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and audience = any (array(select audience from acta.my_audiences)));
create policy may_select on acta.memory_totals for select to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and audience = any (array(select audience from acta.my_audiences)));

grant select on acta.memory_terms, acta.memory_totals to :"tenant_role";
