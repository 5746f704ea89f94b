-- The work that waits only for a worker's time, by tenant, action and priority. `remaining` counts what was accepted up
-- to p_seq. Without a worker there is none: a queue that is stopped on purpose must go on accepting calls.
create or replace function acta.backlogs(p_seq bigint)
returns table (
  tenant_id text, action text, priority smallint, waiting integer, remaining integer, oldest_seconds double precision,
  last_seq bigint)
language sql stable set jit = off set max_parallel_workers_per_gather = 0 as $$
  with counted as (
    select lane, tenant_id, action, priority,
      ready_at is not null or array[action, '*'] && array(select action from acta.pauses) as is_held,
      count(*) as waiting, count(*) filter (where seq <= p_seq) as remaining, min(created_at) as oldest, max(seq) as last_seq
    from acta.execution_queue
    where (run_at is null or ready_at is not null) and exists (select from acta.workers where expires_at > now())
    group by 1, 2, 3, 4, 5
  )
  select tenant_id, action, priority, sum(waiting)::integer, sum(remaining)::integer,
    date_part('epoch', now() - min(oldest)), max(last_seq)
  -- An approval, a delay or a pause holds up its whole lane, which is no fault of the workers.
  from (select *, lane is not null and bool_or(is_held) over (partition by lane) as is_lane_held from counted) judged
  where not (is_held or is_lane_held)
  group by 1, 2, 3
$$;
