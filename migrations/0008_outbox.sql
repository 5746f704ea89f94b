-- Only the operator writes these, and only the worker reads them.
create table acta.destinations (
  name text collate "C" primary key,
  url text not null,
  headers jsonb not null default '{}',
  secret text not null,
  old_secret text, -- signs too, until the time below, so that a receiver can change over
  old_secret_expires_at timestamptz,
  timeout_ms integer not null default 15000,
  max_attempts integer not null default 30,
  backoff_ms integer not null default 1000,
  concurrency integer not null default 64, -- for each worker
  created_at timestamptz not null default now()
);

create table acta.outbox (
  message_id uuid not null, -- a UUIDv7 of created_at
  execution_id uuid, -- null in a subscription's message, as is caller_id
  trace_id uuid not null,
  created_at timestamptz not null,
  finished_at timestamptz, -- null while pending
  attempts integer not null default 0,
  tenant_id text collate "C" not null,
  caller_id text collate "C",
  destination text collate "C" not null, -- no foreign key: a message waits for its destination to exist
  status text collate "C" not null default 'pending' check (status in ('pending', 'delivered', 'dead', 'withdrawn')),
  payload jsonb not null,
  history jsonb not null default '[]', -- the last 20 of {attempt, started_at, duration_ms, http_status, error}
  reply jsonb, -- {status, body} of the last attempt
  handlers jsonb, -- {on_reply, on_failure, context}
  handled jsonb, -- for on_reply and on_failure, once each: {execution_id}, or {error} if it could not be queued
  primary key (tenant_id, message_id)
);

create index outbox_execution on acta.outbox (tenant_id, execution_id) where execution_id is not null;
create index outbox_trace on acta.outbox (tenant_id, trace_id) where execution_id is null;
create index outbox_status on acta.outbox (tenant_id, status, message_id) where status in ('dead', 'withdrawn');
create index outbox_finished on acta.outbox (tenant_id, finished_at) where finished_at is not null;

-- A row for each pending message. Apart from the outbox, so that it stays small and cheap to vacuum however long the
-- record grows, and a claim rewrites no payload. Whoever writes both tables locks this one's row first.
create table acta.outbox_queue (
  message_id uuid not null,
  due_at timestamptz not null, -- this and the next two are a lease: see src/db/lease.ts
  attempts integer not null default 0,
  leased boolean not null default false,
  earlier_attempts integer not null default 0, -- made before it was last sent again, as a dead letter
  bytes integer not null default 0, -- of its payload
  tenant_id text collate "C" not null,
  destination text collate "C" not null,
  primary key (tenant_id, message_id)
) with (vacuum_truncate = false, autovacuum_vacuum_cost_delay = 0);

create index outbox_queue_due on acta.outbox_queue (destination, due_at);

alter table acta.outbox enable row level security;
alter table acta.outbox_queue enable row level security;

create policy own_tenant on acta.outbox to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy own_tenant on acta.outbox_queue to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy engine on acta.outbox to :"engine_role" using (true);
create policy engine on acta.outbox_queue to :"engine_role" using (true);

grant select on acta.outbox, acta.outbox_queue to :"tenant_role";
grant select on acta.destinations to :"engine_role";
grant select, insert, update, delete on acta.outbox, acta.outbox_queue to :"engine_role";
