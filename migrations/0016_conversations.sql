-- A conversation's context and version are its row of agent_states, and everything else goes when that row does.
create table acta.conversations (
  tenant_id text collate "C" not null,
  conversation_id uuid not null,
  kind text collate "C" not null generated always as ('conversation') stored,
  state_key text collate "C" not null generated always as (conversation_id::text) stored,
  agent_id text collate "C" not null,
  project_id uuid,
  policy_ids uuid[] not null, -- never their text, which must go when a memory does
  message_count integer not null default 0,
  ttl_seconds integer not null,
  idempotency_key text collate "C",
  sent_hash bytea, -- what a repeat of that key must match
  created_at timestamptz not null default now(),
  expires_at timestamptz not null,
  primary key (tenant_id, conversation_id),
  unique (tenant_id, state_key),
  foreign key (tenant_id, state_key, kind) references acta.agent_states on delete cascade,
  foreign key (tenant_id, project_id) references acta.projects
);

create index conversations_agent on acta.conversations (tenant_id, agent_id, conversation_id);
create index conversations_expiry on acta.conversations (expires_at);
create unique index conversations_idempotency on acta.conversations (tenant_id, agent_id, idempotency_key)
  where idempotency_key is not null;

create table acta.conversation_messages (
  tenant_id text collate "C" not null,
  conversation_id uuid not null,
  position integer not null,
  role text not null,
  content jsonb not null,
  metadata jsonb not null,
  created_at timestamptz not null default now(),
  primary key (tenant_id, conversation_id, position),
  foreign key (tenant_id, conversation_id) references acta.conversations on delete cascade
);

-- The memories that searches have given to a conversation.
create table acta.conversation_reads (
  tenant_id text collate "C" not null,
  conversation_id uuid not null,
  memory_id uuid not null,
  primary key (tenant_id, conversation_id, memory_id),
  foreign key (tenant_id, conversation_id) references acta.conversations on delete cascade
);

alter table acta.conversations enable row level security;
alter table acta.conversation_messages enable row level security;
alter table acta.conversation_reads enable row level security;

-- A conversation may quote private memories, so it is its agent's alone, whatever the scope.
create policy own on acta.conversations to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and agent_id = current_setting('acta.agent_id', true)
    and expires_at > now());
create policy own on acta.conversation_messages to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true)
    and exists (select from acta.conversations own where own.conversation_id = conversation_messages.conversation_id));
create policy own on acta.conversation_reads to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true)
    and exists (select from acta.conversations own where own.conversation_id = conversation_reads.conversation_id));

grant select, insert, update (message_count, expires_at) on acta.conversations to :"tenant_role";
grant select, insert on acta.conversation_messages, acta.conversation_reads to :"tenant_role";

-- A snapshot's key is its agent, its source and its record's id, with slashes between. The first two can hold none.
alter policy may_select on acta.agent_states
  using (tenant_id = current_setting('acta.tenant_id', true) and case kind
    when 'action' then true
    when 'conversation' then exists (select from acta.conversations own where own.state_key = agent_states.state_key)
    else split_part(state_key, '/', 1) = current_setting('acta.agent_id', true)
      or nullif(current_setting('acta.scopes', true), '')::text[] && '{read,admin}' end);
create policy may_insert on acta.agent_states for insert to :"tenant_role"
  with check (tenant_id = current_setting('acta.tenant_id', true)
    and kind = 'snapshot' and split_part(state_key, '/', 1) = current_setting('acta.agent_id', true));
create policy may_update on acta.agent_states for update to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and case kind
    when 'conversation' then exists (select from acta.conversations own where own.state_key = agent_states.state_key)
    when 'snapshot' then split_part(state_key, '/', 1) = current_setting('acta.agent_id', true) end);
create policy may_delete on acta.agent_states for delete to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true)
    and kind = 'conversation' and exists (select from acta.conversations own where own.state_key = agent_states.state_key));

grant insert, update (version, state_data, state_hash, updated_at), delete on acta.agent_states to :"tenant_role";
