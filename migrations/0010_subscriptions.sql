-- A destination's wish to hear of outcomes and requests for approval. Retention keeps the feed after the lowest entry.
create table acta.subscriptions (
  subscription_id integer generated always as identity primary key,
  destination text collate "C" not null references acta.destinations on delete cascade,
  only_tenant text collate "C" references acta.tenants, -- null: every tenant
  actions text[], -- null: every action
  statuses text[] not null,
  entry bigint not null, -- messages are queued for the feed up to here,
  taken integer not null default 0, -- and for this many ids of the next entry
  created_at timestamptz not null default now(),
  unique nulls not distinct (destination, only_tenant, actions, statuses)
) with (fillfactor = 50);

-- A trace finds other messages through their executions.
create index outbox_announced on acta.outbox (tenant_id, trace_id) where execution_id is null;

grant select, update on acta.subscriptions to :"engine_role";
