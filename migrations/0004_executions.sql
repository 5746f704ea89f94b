create sequence acta.execution_seq;

-- One table in two partitions. A finishing execution moves from the queue to the log, so the queue stays small
-- however long the log grows, and each of the log's indexes is written once per execution.
create table acta.action_executions (
  execution_id uuid not null, -- a UUIDv7 of created_at, so that the key also serves time ranges
  trace_id uuid not null, -- the execution's own id unless the caller sent a traceparent
  created_at timestamptz not null,
  started_at timestamptz,
  finished_at timestamptz,
  seq bigint not null, -- the order of acceptance
  action_id integer not null,
  action_version integer not null,
  attempts integer not null,
  tenant_id text collate "C" not null,
  caller_id text collate "C" not null,
  action text collate "C" not null,
  status text collate "C" not null,
  state_key text collate "C",
  order_key text collate "C",
  expected_version bigint,
  claims jsonb,
  input jsonb not null,
  output jsonb,
  error jsonb,
  attempt_errors jsonb, -- of the attempts that were retried
  key_id text collate "C",
  priority smallint not null default 0,
  run_at timestamptz,
  origin text, -- retry, rollback, chain, sql or schedule; null for a plain call
  parent_id uuid, -- the execution or schedule that caused it
  depth smallint not null default 0, -- how many follow-ups lead to it
  batch_id uuid, -- the first execution of its atomic batch
  saga_id uuid, -- the first execution of its saga
  approval jsonb, -- the request, and then the decision
  undoes jsonb, -- in a rollback: the original's output, and whether Acta restores the state
  state_version bigint, -- the version that it made

  -- These steer the queue, and mean nothing in the log.
  lane bigint, -- a hash of tenant and order key
  blocked boolean not null default false, -- an earlier execution in its lane is unfinished
  alone boolean not null default false, -- must run on a connection of its own
  track text collate "C" not null default '', -- the action's name once set aside, so that claims can pass it by
  ready_at timestamptz, -- when its backoff or delay ends, or its request for approval expires
  unchecked boolean, -- queued from SQL, and no worker has checked its input yet
  idempotency_key text, -- kept only until that check
  worker_id integer,
  reply_to text -- the channel of the API process that waits for it
) partition by list (status);

-- Several times faster than the default on a large value. Not every server is built with it.
do $$ begin
  alter table acta.action_executions alter input set compression lz4, alter output set compression lz4;
exception when feature_not_supported then null;
end $$;

create table acta.execution_queue partition of acta.action_executions (primary key (tenant_id, execution_id))
  for values in ('awaiting_approval', 'pending', 'running')
  with (vacuum_truncate = false, autovacuum_vacuum_cost_delay = 0);

create index execution_queue_ready on acta.execution_queue (alone, track, tenant_id, priority desc, seq)
  where status = 'pending' and not blocked and ready_at is null;
create index execution_queue_lane on acta.execution_queue (lane, seq) where lane is not null;
create index execution_queue_waiting on acta.execution_queue (ready_at, seq) where ready_at is not null;
create index execution_queue_unchecked on acta.execution_queue (seq) where unchecked;
create index execution_queue_batch on acta.execution_queue (batch_id) where batch_id is not null;
create index execution_queue_running on acta.execution_queue (track) where status = 'running' and track <> '';

create table acta.execution_log partition of acta.action_executions (primary key (tenant_id, execution_id))
  for values in ('success', 'failed', 'cancelled');

create index execution_log_action on acta.execution_log (tenant_id, action, execution_id);
create index execution_log_caller on acta.execution_log (tenant_id, caller_id, execution_id);
create index execution_log_status on acta.execution_log (tenant_id, status, execution_id) where status <> 'success';
create index execution_log_state on acta.execution_log (tenant_id, state_key, execution_id) where state_key is not null;
create index execution_log_parent on acta.execution_log (tenant_id, parent_id, execution_id) where parent_id is not null;
create index execution_log_trace on acta.execution_log (tenant_id, trace_id, execution_id) where trace_id <> execution_id;

-- Lanes whose head may have changed. Whoever finishes a head, or queues behind one, adds a row in the same
-- transaction. The later of the two commits is then followed by a check that sees both.
create table acta.lane_checks (lanes bigint[] not null) with (vacuum_truncate = false);
-- Without a replica identity, a publication of all tables would make every delete fail.
alter table acta.lane_checks replica identity full, alter lanes set storage external;

-- Sagas in which something has finished.
create table acta.saga_checks (tenant_id text collate "C" not null, saga_id uuid not null);
alter table acta.saga_checks replica identity full;

create table acta.idempotency_keys (
  tenant_id text collate "C" not null,
  key_hash bytea not null,
  -- A repeat matches either the input as sent, whatever a later version's defaults add, or the input as checked.
  sent_hash bytea not null,
  input_hash bytea not null,
  execution_id uuid not null,
  primary key (tenant_id, key_hash)
);

-- The last calls under each rate limit, numbered.
create table acta.recent_calls (
  tenant_id text collate "C" not null,
  subject text collate "C" not null,
  n bigint not null,
  called_at timestamptz not null,
  primary key (tenant_id, subject, n)
);

create type acta.submitted as (execution_id uuid, created_at text, verdict text, retry_after double precision);
create type acta.performance as (
  output jsonb, error jsonb, transition acta.state_transitions, approval_ms bigint, step_rows bigint[], state_before jsonb
);

-- '*' pauses every action.
create table acta.pauses (action text primary key, paused_at timestamptz not null default now());

-- Versions whose rollbacks a later version runs, since `acta resume --latest`.
create table acta.rollback_versions (action_id integer primary key, replacement_id integer not null);

create table acta.workers (
  worker_id integer generated always as identity primary key,
  label text not null,
  started_at timestamptz not null default now(),
  expires_at timestamptz not null
);

-- Never written, only locked: unlike an advisory lock, LOCK TABLE waits before the snapshot is taken.
create table acta.group_turn ();
create table acta.lone_turn ();

alter table acta.action_executions enable row level security;
alter table acta.execution_queue enable row level security;
alter table acta.execution_log enable row level security;
alter table acta.idempotency_keys enable row level security;
alter table acta.saga_checks enable row level security;
alter table acta.recent_calls enable row level security;

create policy own_tenant on acta.action_executions to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true));
create policy engine on acta.action_executions to :"engine_role" using (true);
create policy engine on acta.execution_queue to :"engine_role" using (true);
create policy engine on acta.execution_log to :"engine_role" using (true);
create policy engine on acta.idempotency_keys to :"engine_role" using (true);
create policy engine on acta.saga_checks to :"engine_role" using (true);
create policy engine on acta.recent_calls to :"engine_role" using (true);

grant select on acta.action_executions to :"tenant_role";
grant select, insert on acta.action_executions, acta.execution_log to :"engine_role";
grant select, insert, update, delete
  on acta.execution_queue, acta.lane_checks, acta.saga_checks, acta.idempotency_keys, acta.recent_calls, acta.pauses,
    acta.rollback_versions, acta.workers to :"engine_role";
grant usage on acta.execution_seq to :"engine_role";
