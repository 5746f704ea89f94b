-- Moves the cursor of spans over about p_most records, and returns the executions among them. Each goes to one caller,
-- who may lose it: a span is not worth holding back the feed for. A new cursor starts at the feed's end.
create or replace function acta.take_for_spans(p_most integer, out executions json, out more boolean)
language plpgsql set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
  v_end constant bigint := coalesce((select max(entry) from acta.feed_heads), 0);
  v_from bigint;
  v_to bigint;
begin
  executions := '[]';
  more := false;
  insert into acta.feed_readers (name, entry) values ('spans', v_end) on conflict do nothing;
  select entry into v_from from acta.feed_readers
  where name = 'spans' and (entry < v_end or seen_at < now() - interval '1 minute') for update skip locked;
  if not found then
    return;
  end if;

  select coalesce(max(entry), greatest(v_from, v_end)) into v_to from (
    select entry, sum(cardinality(ids)) over (order by entry) - cardinality(ids) as before
    from (select entry, ids from acta.feed where entry > v_from order by entry limit p_most) next) counted
  where before < p_most;
  more := v_to < v_end;
  update acta.feed_readers set entry = v_to, seen_at = case when more then seen_at else now() end where name = 'spans';

  select coalesce(json_agg(finished), '[]') into executions
  from acta.feed, unnest(ids) id, lateral (
    select
      execution_id, replace(trace_id::text, '-', '') as trace_id, tenant_id, caller_id, action, action_version, status,
      attempts, origin, parent_id, error ->> 'code' as error_code, error ->> 'precondition' as precondition,
      1000 * date_part('epoch', created_at) as created_ms, 1000 * date_part('epoch', started_at) as started_ms,
      1000 * date_part('epoch', finished_at) as finished_ms,
      case when attempt_errors is not null then (
        select json_agg(json_build_object('attempt', failure -> 'attempt', 'code', failure -> 'code', 'failed_at', failure -> 'failed_at'))
        from jsonb_array_elements(attempt_errors) failure) end as failures
    from acta.execution_log log where log.tenant_id = feed.tenant_id and execution_id = id offset 0) finished
  where entry > v_from and entry <= v_to and kind = 'outcome';
end
$$;
