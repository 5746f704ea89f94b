-- Moves what has committed from the inbox to the counts, and returns whether more may be left. Both happen in one
-- statement, so each execution is counted once.
create or replace function acta.roll_up_stats() returns boolean
language plpgsql set enable_seqscan = off set jit = off as $$
declare
  v_limit constant integer := 2000;
  v_rows tid[];
begin
  if not pg_try_advisory_xact_lock(hashtext('acta stats'), 0) then
    return false;
  end if;
  v_rows := array(select ctid from acta.stats_inbox limit v_limit);
  if cardinality(v_rows) = 0 then
    return false;
  end if;

  with taken as (
    delete from acta.stats_inbox where ctid = any (v_rows) returning *
  ), alike as (
    select tenant_id, action_id, outcome, date_bin('1 minute', finished_at, 'epoch') as minute, array_agg(ms) as latencies_ms
    from (select *, unnest(latencies_ms) as ms from taken) each_execution group by 1, 2, 3, 4
  ), targets as materialized (
    select action_id, target_ms from (select distinct action_id from taken) used, acta.action_target(action_id)
  ), counted as materialized (
    select tenant_id, action_id, minute,
      case when outcome = 'success' then n else 0 end as success,
      case when outcome in ('failed', 'refused') then n else 0 end as failed,
      case when outcome = 'refused' then n else 0 end as refused,
      case when outcome = 'cancelled' then n else 0 end as cancelled,
      timed.*
    from alike left join targets using (action_id), cardinality(latencies_ms) n, lateral (
      select coalesce(sum(met), 0) as met_target, coalesce(sum(ms), 0) as total_ms,
        coalesce(sum((hits || 'e' || 12 * bucket)::numeric), 0) as histogram
      from (
        -- The buckets that histogram.ts reads: 24 to each power of ten, from 0.1 ms.
        select ceil(24 * log(greatest(10 * ms, 1)))::integer as bucket,
          count(*) as hits, count(*) filter (where ms <= target_ms) as met, sum(ms) as ms
        from (select unnest(latencies_ms) as ms) latencies where ms is not null group by 1) buckets) timed
  ), totalled as (
    insert into acta.stats_totals as had
    select action_id, sum(success), sum(failed), sum(refused), sum(cancelled), sum(met_target), sum(total_ms), sum(histogram)
    from counted group by 1
    on conflict (action_id) do update set
      success = had.success + excluded.success, failed = had.failed + excluded.failed,
      refused = had.refused + excluded.refused, cancelled = had.cancelled + excluded.cancelled,
      met_target = had.met_target + excluded.met_target, total_ms = had.total_ms + excluded.total_ms,
      histogram = had.histogram + excluded.histogram
  )
  insert into acta.stats as had
  select tenant_id, period, date_bin(length, minute, 'epoch'), action_id,
    sum(success), sum(failed), sum(refused), sum(cancelled), sum(met_target), sum(total_ms), sum(histogram)
  from counted, acta.stats_periods group by 1, 2, 3, 4
  on conflict (tenant_id, period, starts_at, action_id) do update set
    success = had.success + excluded.success, failed = had.failed + excluded.failed,
    refused = had.refused + excluded.refused, cancelled = had.cancelled + excluded.cancelled,
    met_target = had.met_target + excluded.met_target, total_ms = had.total_ms + excluded.total_ms,
    histogram = had.histogram + excluded.histogram;
  return cardinality(v_rows) = v_limit;
end
$$;
