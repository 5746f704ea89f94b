-- Deletes a group's rows from the queue, which locks them and fences out every other run of them. A row that was
-- reaped or claimed again is not returned. Going by ctid takes no predicate lock on an index page, which would make
-- unrelated groups conflict; a ctid can come to name another row, so the rest is matched too.
create or replace function acta.take_members(p_worker_id integer, p_rows tid[], p_ids uuid[], p_attempts integer[])
returns acta.execution_queue[]
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off
set enable_indexscan = off set enable_hashjoin = off set enable_mergejoin = off set jit = off
as $$
declare
  v_members acta.execution_queue[];
begin
  with taken as (
    delete from acta.execution_queue queue
    using unnest(p_rows, p_ids, p_attempts) with ordinality member (row_id, execution_id, attempts, position)
    where queue.ctid = member.row_id and queue.execution_id = member.execution_id and queue.attempts = member.attempts
      and queue.worker_id = p_worker_id and queue.status = 'running'
    returning queue, member.position
  )
  select array_agg(queue order by position) into v_members from taken;
  return coalesce(v_members, '{}');
end
$$;
