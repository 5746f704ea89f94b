-- A blob is writing, then ready, then deleted. Only a ready one is visible. The row comes before the first byte and
-- goes after the last, so no store holds bytes that the sweeper cannot find.
create table acta.blobs (
  tenant_id text collate "C" not null references acta.tenants,
  blob_id uuid not null, -- a UUIDv7 of created_at
  kind text not null check (kind in ('upload', 'archive')),
  agent_id text collate "C", -- null for what Acta wrote itself
  name text,
  media_type text not null,
  store text not null, -- postgres, or s3://bucket
  status text not null default 'writing',
  size bigint,
  sha256 bytea,
  created_at timestamptz not null default now(),
  sweep_at timestamptz, -- null while it is ready
  primary key (tenant_id, blob_id)
);

create index blobs_kind on acta.blobs (tenant_id, kind, blob_id);
create index blobs_agent on acta.blobs (tenant_id, agent_id, blob_id);
create index blobs_sweep on acta.blobs (sweep_at) where sweep_at is not null;

create table acta.blob_chunks (
  tenant_id text collate "C" not null,
  blob_id uuid not null,
  n integer not null,
  data bytea not null,
  primary key (tenant_id, blob_id, n),
  foreign key (tenant_id, blob_id) references acta.blobs on delete cascade
);

-- Several times faster than the default, which a server that was built without it keeps.
do $$ begin
  alter table acta.blob_chunks alter data set compression lz4;
exception when feature_not_supported then null;
end $$;

alter table acta.blobs enable row level security;
alter table acta.blob_chunks enable row level security;

create policy own_tenant on acta.blobs to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy own_tenant on acta.blob_chunks to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy engine on acta.blobs to :"engine_role" using (true);

grant select on acta.blobs to :"tenant_role";
grant select, insert, delete on acta.blob_chunks to :"tenant_role";
grant select, insert, update, delete on acta.blobs to :"engine_role";
