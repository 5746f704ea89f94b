-- Every 15 seconds, in whichever process comes first: samples the backlog, and drops what is too old.
create or replace function acta.keep_stats() returns void
language plpgsql set plan_cache_mode = force_custom_plan set jit = off as $$
declare
  v_period record;
begin
  perform from acta.stats_upkeep where due_at <= now() for update skip locked;
  if not found then
    return;
  end if;
  update acta.stats_upkeep set due_at = now() + interval '15 seconds';

  insert into acta.backlog_peaks as had
  select tenant_id, period, date_bin(length, now(), 'epoch'), depth
  from (select tenant_id, count(*) as depth from acta.execution_queue group by 1) backlog, acta.stats_periods
  on conflict (tenant_id, period, starts_at) do update set peak = excluded.peak where had.peak < excluded.peak;

  -- An hour's grace, for a request that chose its periods a moment ago.
  for v_period in select period, now() - kept - interval '1 hour' as oldest from acta.stats_periods where kept is not null loop
    delete from acta.stats where ctid = any (array(
      select ctid from acta.stats where period = v_period.period and starts_at < v_period.oldest limit 20000 for update skip locked));
    delete from acta.backlog_peaks where ctid = any (array(
      select ctid from acta.backlog_peaks where period = v_period.period and starts_at < v_period.oldest limit 20000));
  end loop;
  delete from acta.feed_readers where seen_at < now() - interval '1 hour';
end
$$;
