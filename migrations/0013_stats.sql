-- How far each reader of the whole feed has come. Retention deletes nothing past the lowest entry, so a reader that
-- has not been seen at the feed's end for an hour is removed.
create table acta.feed_readers (name text primary key, entry bigint not null, seen_at timestamptz not null default now())
  with (fillfactor = 50);

-- Written with the outcomes, a row for all those of a transaction that are alike, and emptied by acta.roll_up_stats.
create table acta.stats_inbox (
  tenant_id text collate "C" not null,
  action_id integer not null,
  outcome text collate "C" not null, -- see acta.outcome_of
  finished_at timestamptz not null,
  latencies_ms double precision[] not null -- one for each execution; see acta.latency_ms
) with (vacuum_truncate = false);
alter table acta.stats_inbox replica identity full, alter latencies_ms set storage external;

-- The periods that executions are counted in, and for how long each is kept.
create view acta.stats_periods (period, length, kept) as values
  ('minute', interval '1 minute', interval '48 hours'),
  ('hour', interval '1 hour', interval '2160 hours'),
  ('day', interval '24 hours', null);

-- All tenants, since the beginning.
create table acta.stats_totals (
  action_id integer primary key,
  success bigint not null,
  failed bigint not null,
  refused bigint not null, -- of the failed
  cancelled bigint not null,
  met_target bigint not null,
  total_ms double precision not null,
  -- Each 12 decimal digits are the count of one bucket, so + and sum() merge histograms with no array to unnest.
  histogram numeric not null
) with (fillfactor = 50);

create table acta.stats (
  tenant_id text collate "C" not null,
  period text collate "C" not null,
  starts_at timestamptz not null,
  like acta.stats_totals,
  primary key (tenant_id, period, starts_at, action_id)
) with (fillfactor = 80);
create index stats_age on acta.stats (period, starts_at);

-- The most unfinished executions that a sample found in the period. No row means none.
create table acta.backlog_peaks (
  tenant_id text collate "C" not null,
  period text collate "C" not null,
  starts_at timestamptz not null,
  peak integer not null,
  primary key (tenant_id, period, starts_at)
);
create index backlog_peaks_age on acta.backlog_peaks (period, starts_at);

-- One row, so that the backlog is sampled no more often for there being more processes.
create table acta.stats_upkeep (due_at timestamptz not null);
alter table acta.stats_upkeep replica identity full;
insert into acta.stats_upkeep values (now());

alter table acta.stats_inbox enable row level security;
alter table acta.stats enable row level security;
alter table acta.backlog_peaks enable row level security;

create policy own_tenant on acta.stats to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy own_tenant on acta.backlog_peaks to :"tenant_role" using (tenant_id = current_setting('acta.tenant_id', true));
create policy engine on acta.stats_inbox to :"engine_role" using (true);
create policy engine on acta.stats to :"engine_role" using (true);
create policy engine on acta.backlog_peaks to :"engine_role" using (true);

grant select on acta.stats, acta.backlog_peaks, acta.stats_periods to :"tenant_role", :"engine_role";
grant select, insert, update, delete
  on acta.feed_readers, acta.stats_inbox, acta.stats_totals, acta.stats, acta.backlog_peaks, acta.stats_upkeep to :"engine_role";
