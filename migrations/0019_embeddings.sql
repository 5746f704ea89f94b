-- Nothing here needs pgvector: acta.enable_vectors adds the indexes once the extension is there.

-- Each tenant's model. A second row, not active, is the model that `acta memory reembed` is moving to.
create table acta.embedding_models (
  tenant_id text collate "C" not null references acta.tenants,
  model_id integer generated always as identity,
  model text, -- the endpoint's name for it, or null when callers bring their own vectors
  dimensions integer not null,
  shortened boolean not null default false, -- the endpoint is asked for this size
  active boolean not null,
  primary key (tenant_id, active)
);

create table acta.memory_vectors (
  memory_id uuid not null,
  model_id integer not null,
  width integer not null, -- its size once padded with zeros, which chooses its index
  searchable boolean not null,
  tenant_id text collate "C" not null,
  audience text collate "C" not null,
  embedding real[] not null, -- of length 1
  primary key (tenant_id, memory_id, model_id),
  foreign key (tenant_id, memory_id) references acta.memories on delete cascade
) with (toast_tuple_target = 8160);

alter table acta.memory_vectors alter embedding set storage external, alter embedding set statistics 0;

create index memory_vectors_audience on acta.memory_vectors (tenant_id, model_id, audience) where searchable;

-- Searchable memories with no vector. It fills with no endpoint too, so that one set later has its work ready.
-- A trigger stands in for a foreign key, whose check would make serializable writers of memories conflict.
create table acta.embedding_queue (
  memory_id uuid not null,
  due_at timestamptz not null default now(),
  attempts integer not null default 0,
  leased boolean not null default false,
  tenant_id text collate "C" not null,
  error text,
  primary key (tenant_id, memory_id)
);

create index embedding_queue_due on acta.embedding_queue (tenant_id, due_at);

-- One row, with pgvector's schema, when vectors can be searched.
create view acta.vector_support as
select nspname::text as schema from pg_extension join pg_namespace n on n.oid = extnamespace
where extname = 'vector' and to_regclass('acta.memory_vectors_4000') is not null
  and has_schema_privilege((select tenant_role from acta.installation), n.oid, 'usage');

alter table acta.embedding_models enable row level security;
alter table acta.memory_vectors enable row level security;
alter table acta.embedding_queue enable row level security;

create policy may_select on acta.embedding_models for select to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true));
create policy may_select on acta.memory_vectors for select to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and audience = any (array(select audience from acta.my_audiences)));
create policy engine on acta.embedding_models to :"engine_role" using (true);
create policy engine on acta.embedding_queue to :"engine_role" using (true);

grant select on acta.embedding_models, acta.memory_vectors, acta.vector_support to :"tenant_role";
grant select on acta.vector_support to :"engine_role";
grant select, insert on acta.embedding_models to :"engine_role";
grant select, update on acta.embedding_queue to :"engine_role";
