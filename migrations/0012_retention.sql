-- A tenant with no row keeps everything.
create table acta.retention (
  tenant_id text collate "C" primary key references acta.tenants,
  minutes integer not null check (minutes > 0),
  place jsonb, -- how far the present pass has come; null between passes
  due_at timestamptz not null default now(),
  -- Only its holder can finish an archive. A process that has lost it can still delete what is archived.
  lease uuid,
  leased_until timestamptz not null default '-infinity',
  passed_at timestamptz, -- when the last pass ended
  error text -- why the last step failed
);

alter table acta.retention enable row level security;
create policy engine on acta.retention to :"engine_role" using (true);
grant select, update on acta.retention to :"engine_role";
grant delete on acta.execution_log to :"engine_role";

-- Only calls that have a key pay for it, and their ids ascend, so each adds to the last page. With no tenant_id in
-- it, no plan can mistake it for the primary key, or the reverse.
create index idempotency_keys_execution on acta.idempotency_keys (execution_id);

create type acta.archived_key as (key_hash bytea, sent_hash bytea, input_hash bytea);
