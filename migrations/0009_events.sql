-- What agents thought and said, and who steered what. Written only by acta.append_events.
--
-- A conversation is a task's events in the order of their ids. A message is one turn. A decision with a tool is one
-- tool call, and those of one step are one assistant turn, whose text is their reasoning. A call's result is in the
-- decision, or in a later message with the role tool and the same tool_call_id.
create table acta.events (
  event_id uuid not null, -- a UUIDv7 of created_at, so that the key also serves time ranges
  trace_id uuid not null, -- the event's own id unless it was given one
  execution_id uuid,
  created_at timestamptz not null,
  step integer,
  tokens integer,
  input_tokens integer,
  output_tokens integer,
  latency_ms double precision,
  tenant_id text collate "C" not null,
  type text collate "C" not null, -- decision, message, approval or audit
  agent_id text collate "C" not null,
  key_id text collate "C",
  task_id text collate "C",
  step_type text collate "C", -- plan, execute or reflect
  role text collate "C", -- of a message: system, user, assistant or tool
  tool text collate "C",
  tool_call_id text,
  action text collate "C", -- the action that it concerns
  operation text collate "C", -- of an approval or an audit
  model text,
  input_hash text collate "C",
  idempotency_key text collate "C",
  sent_hash bytea, -- what a repeat of that key must match
  reasoning text,
  trigger jsonb,
  content jsonb, -- of a message: text, or a list of parts
  parameters jsonb,
  result jsonb,
  data jsonb,
  primary key (tenant_id, event_id)
);

create index events_agent on acta.events (tenant_id, agent_id, event_id);
create index events_trace on acta.events (tenant_id, trace_id, event_id);
create index events_type on acta.events (tenant_id, type, event_id);
create index events_task on acta.events (tenant_id, task_id, event_id) where task_id is not null;
create index events_step_type on acta.events (tenant_id, step_type, event_id) where step_type is not null;
create index events_tool on acta.events (tenant_id, tool, event_id) where tool is not null;
create index events_action on acta.events (tenant_id, action, event_id) where action is not null;
create index events_execution on acta.events (tenant_id, execution_id, event_id) where execution_id is not null;
create index events_input_hash on acta.events (tenant_id, input_hash, event_id) where input_hash is not null;
create unique index events_idempotency on acta.events (tenant_id, agent_id, idempotency_key) where idempotency_key is not null;

-- Each value is indexed under its tenant's name, so that a search never reads another tenant's matches. Every search
-- reads the pending list, so that is kept short.
create index events_parameters on acta.events using gin (jsonb_set('{}', array[tenant_id], parameters) jsonb_path_ops)
  with (gin_pending_list_limit = 256);
create index events_result on acta.events using gin (jsonb_set('{}', array[tenant_id], result) jsonb_path_ops)
  with (gin_pending_list_limit = 256);
create index events_data on acta.events using gin (jsonb_set('{}', array[tenant_id], data) jsonb_path_ops)
  with (gin_pending_list_limit = 256);

alter table acta.events enable row level security;

create policy own_tenant on acta.events to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy engine on acta.events to :"engine_role" using (true);

grant select on acta.events to :"tenant_role";
grant select, insert, delete on acta.events to :"engine_role";
