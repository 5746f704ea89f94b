-- A domain, because a CHECK on the table would be parsed again for every update.
create domain acta.state_kind as text collate "C" check (value in ('action', 'conversation', 'snapshot'));

create table acta.agent_states (
  tenant_id text collate "C" not null,
  state_key text collate "C" not null,
  version bigint not null,
  state_data jsonb not null,
  state_hash bytea not null,
  created_at timestamptz not null,
  updated_at timestamptz not null,
  -- Part of the key, so that no key of an action's can name a conversation or a snapshot, nor the reverse.
  kind acta.state_kind not null default 'action',
  primary key (tenant_id, state_key, kind)
) with (fillfactor = 80);

-- Several times faster than the default on a large value. Not every server is built with it.
do $$ begin
  alter table acta.agent_states alter state_data set compression lz4;
exception when feature_not_supported then null;
end $$;

create type acta.found_state as (row_id tid, version bigint, state_data jsonb, state_hash bytea);

-- Version N of a state is the patches of versions 1 to N, merged in order with ||.
create table acta.state_transitions (
  tenant_id text collate "C" not null,
  state_key text collate "C" not null,
  version bigint not null,
  execution_id uuid not null,
  action text collate "C" not null,
  caller_id text collate "C" not null,
  from_step text,
  to_step text,
  patch jsonb not null,
  from_hash bytea,
  to_hash bytea not null,
  created_at timestamptz not null,
  primary key (tenant_id, state_key, version)
);

alter table acta.agent_states enable row level security;
alter table acta.state_transitions enable row level security;

create policy of_actions on acta.agent_states to :"engine_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and kind = 'action');
create policy may_select on acta.agent_states for select to :"tenant_role"
  using (tenant_id = current_setting('acta.tenant_id', true) and kind = 'action');
create policy own_tenant on acta.state_transitions for select to :"tenant_role", :"engine_role"
  using (tenant_id = current_setting('acta.tenant_id', true));
create policy append on acta.state_transitions for insert to :"engine_role" with check (true);

grant select on acta.agent_states, acta.state_transitions to :"tenant_role";
grant select, insert, update on acta.agent_states to :"engine_role";
grant select, insert on acta.state_transitions to :"engine_role";
