-- :"tenant_role" reads for one tenant, :"engine_role" owns Acta's functions, :"action_role" runs action SQL.
-- That one can use nothing in this schema but acta.enqueue and acta.send.
grant usage on schema acta to :"tenant_role", :"engine_role", :"action_role";

create table acta.tenants (
  tenant_id text collate "C" primary key,
  backlog_limit integer, -- the most unfinished executions
  created_at timestamptz not null default now()
);

create table acta.agents (
  tenant_id text collate "C" not null references acta.tenants,
  agent_id text collate "C" not null,
  role text,
  capabilities text[] not null default '{}',
  -- With a model, workers take this agent's tasks.
  model text,
  large_model text,
  system_prompt text,
  actions text[] not null default '{}', -- those that its model may call
  tools text[] not null default '{}', -- the same, of outside MCP servers
  claims jsonb not null default '{}', -- what its model's calls carry in place of a key's
  max_steps integer, -- for its tasks that set none
  rate_limit jsonb, -- {max, seconds}
  created_at timestamptz not null default now(),
  primary key (tenant_id, agent_id)
);

create table acta.api_keys (
  tenant_id text collate "C" not null,
  key_id text collate "C" not null,
  agent_id text collate "C" not null,
  key_hash bytea not null unique,
  scopes text[] not null,
  actions text[], -- null: every action
  claims jsonb not null,
  created_at timestamptz not null default now(),
  revoked_at timestamptz,
  primary key (tenant_id, key_id),
  foreign key (tenant_id, agent_id) references acta.agents
);

alter table acta.tenants enable row level security;
alter table acta.agents enable row level security;
alter table acta.api_keys enable row level security;

-- An unset setting reads as null or '', and no tenant has either name.
create policy own_tenant on acta.tenants to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy own_tenant on acta.agents for select to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy authenticate on acta.tenants for select to :"engine_role" using (true);
create policy authenticate on acta.agents for select to :"engine_role" using (true);
create policy authenticate on acta.api_keys for select to :"engine_role" using (true);

grant select on acta.tenants, acta.agents to :"tenant_role";
grant select on acta.tenants, acta.agents, acta.api_keys to :"engine_role";
