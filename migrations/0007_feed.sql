-- The feed numbers outcomes, requests for approval and events in the order in which they became visible. A sequence
-- cannot, since commits land out of its order. So a writer only adds one row to the inbox, with no lock, and
-- acta.advance_feed numbers what has committed.
create table acta.feed_inbox (
  seq bigint generated always as identity primary key,
  kind text not null, -- outcome, approval_request or event
  tenant_ids text[] not null,
  ids uuid[] not null
) with (vacuum_truncate = false);
alter table acta.feed_inbox alter tenant_ids set storage external, alter ids set storage external;

create table acta.feed (
  tenant_id text collate "C" not null,
  position bigint not null, -- of its last id. Each tenant's count up from 1, with no gap
  entry bigint not null unique, -- the order across tenants
  kind text not null,
  ids uuid[] not null,
  created_at timestamptz not null,
  primary key (tenant_id, position)
);
alter table acta.feed alter ids set storage external;

-- Apart from the feed, so that numbering goes on after retention has emptied it.
create table acta.feed_heads (tenant_id text collate "C" primary key, position bigint not null, entry bigint not null unique)
  with (fillfactor = 50);

alter table acta.feed enable row level security;
alter table acta.feed_heads enable row level security;

create policy own_tenant on acta.feed to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy own_tenant on acta.feed_heads to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy engine on acta.feed to :"engine_role" using (true);
create policy engine on acta.feed_heads to :"engine_role" using (true);

grant select on acta.feed, acta.feed_heads to :"tenant_role";
grant select, insert, update, delete on acta.feed_inbox, acta.feed, acta.feed_heads to :"engine_role";
