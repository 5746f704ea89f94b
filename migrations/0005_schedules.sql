create table acta.schedules (
  tenant_id text collate "C" not null,
  schedule_id uuid not null default gen_random_uuid(),
  key_id text collate "C" not null, -- the key that last wrote it, whose agent and claims its runs have
  agent_id text collate "C" not null,
  name text,
  action text collate "C" not null,
  input jsonb not null,
  cron text not null,
  timezone text not null,
  priority integer not null,
  paused boolean not null,
  next_run_at timestamptz, -- null while paused, and once a tick has found its key revoked
  last_run_at timestamptz,
  last_execution_id uuid,
  error jsonb, -- why the last tick queued nothing
  created_at timestamptz not null default now(),
  primary key (tenant_id, schedule_id),
  foreign key (tenant_id, key_id) references acta.api_keys
);

create index schedules_due on acta.schedules (next_run_at) where next_run_at is not null;

alter table acta.schedules enable row level security;

create policy own_tenant on acta.schedules to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy engine on acta.schedules to :"engine_role" using (true);

grant select, insert, update, delete on acta.schedules to :"tenant_role";
grant select, update on acta.schedules to :"engine_role";

-- So that a schedule says at once, and not only at its next tick, that its key was revoked.
create policy schedule_keys on acta.api_keys for select to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true));

-- Admins manage their tenant's keys. No tenant reads a hash.
create policy admin_creates on acta.api_keys for insert to :"tenant_role"
  with check (tenant_id = current_setting('acta.tenant_id', true)
    and 'admin' = any (nullif(current_setting('acta.scopes', true), '')::text[]));
create policy admin_revokes on acta.api_keys for update to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true)
    and 'admin' = any (nullif(current_setting('acta.scopes', true), '')::text[]));
grant select (tenant_id, key_id, agent_id, scopes, actions, claims, created_at, revoked_at),
  insert (tenant_id, key_id, agent_id, key_hash, scopes, actions, claims),
  update (revoked_at) on acta.api_keys to :"tenant_role";
