-- Immutable versions, shared by all tenants. The json type keeps the author's order of fields.
create table acta.actions (
  action_id integer generated always as identity primary key,
  name text collate "C" not null,
  version integer not null,
  description text not null,
  input_schema json not null,
  output_schema json,
  contract json not null,
  precondition_sql text not null,
  effect_sql text not null,
  read_only boolean not null,
  timeout_ms integer not null,
  max_attempts integer not null,
  backoff_ms integer not null,
  definition_hash text not null,
  created_at timestamptz not null default now(),
  unique (name, version)
);

-- The version that accepts new calls. A pruned action keeps its row, so that calls get 410.
create table acta.current_actions (
  name text collate "C" primary key,
  action_id integer not null references acta.actions,
  removed_at timestamptz,
  checked jsonb, -- the statements that its latest deploy checked, for acta doctor
  concurrency integer -- copied from the version, since it applies to the work of every version
);
create index current_actions_limited on acta.current_actions (name) where concurrency is not null;

grant select on acta.actions, acta.current_actions to :"tenant_role", :"engine_role";

-- Compiled actions have their own schema, apart from Acta's tables.
create schema acta_actions;
grant usage on schema acta_actions to :"action_role", :"engine_role";

create type acta_actions.result as (
  refused text, -- the first false precondition
  message text,
  output jsonb,
  state_key text, -- only where the key is built from the output
  state_patch jsonb,
  approval_ms bigint, -- set if it must wait for approval, to how long it may
  step_rows bigint[] -- only in a preview
);
