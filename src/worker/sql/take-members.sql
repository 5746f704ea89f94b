-- Deletes a group's rows from the queue, which locks them and fences out every other run of them. A row that was
-- reaped or claimed again is not returned. Going by ctid takes no predicate lock on an index page, which would make
-- unrelated groups conflict; a ctid can come to name another row, so the rest is matched too.
create or replace function acta.take_members(p_worker_id integer, p_rows tid[], p_ids uuid[], p_attempts integer[])
returns acta.execution_queue[]
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off
set enable_indexscan = off set jit = off
as $$
declare
  v_members acta.execution_queue[];
begin
  with taken as (
    delete from acta.execution_queue queue
    where ctid = any (p_rows) and worker_id = p_worker_id and status = 'running'
      and execution_id = p_ids[array_position(p_rows, ctid)] and attempts = p_attempts[array_position(p_rows, ctid)]
    returning queue, array_position(p_rows, ctid) as position
  )
  select array_agg(queue order by position) into v_members from taken;
  return coalesce(v_members, '{}');
end
$$;
