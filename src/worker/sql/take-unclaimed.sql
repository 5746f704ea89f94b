-- Claims a group from the common track and takes it from the queue, in the transaction that runs it. Whatever needs
-- more than that is left to acta.claim, and this asks for one. The caller has locked acta.pauses.
create or replace function acta.take_unclaimed(p_worker_id integer, p_limit integer, p_slow text[])
returns acta.execution_queue[]
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
set jit = off
as $$
declare
  -- No row names this worker, so the reaper finds a run that does not end by this lock.
  v_unused text := pg_advisory_xact_lock_shared(hashtext('acta worker'), p_worker_id);
  v_next record := acta.lock_next(false, '', p_limit, '{}');
  v_rows constant tid[] := v_next.row_ids;
  v_members acta.execution_queue[] := '{}';
  e acta.execution_queue;
begin
  if v_rows = '{}' then
    return v_members;
  end if;
  for e in
    with taken as (
      delete from acta.execution_queue
      where ctid = any (v_rows)
        -- now() is older than the snapshot, by as long as the group waited for its turn. An action must not see a time
        -- before it was accepted or due. Nothing records when a lane became free, so a late group leaves lanes alone.
        and greatest(created_at, run_at) <= now()
        and (lane is null or statement_timestamp() < now() + interval '5 ms')
        -- Locked, because the snapshot may show a lease that has been reaped since.
        and exists (select from acta.workers lease where lease.worker_id = p_worker_id for key share)
        and not array[action, '*'] && (p_slow || array(
          select pauses.action from acta.pauses union all select name from acta.current_actions where concurrency is not null))
      returning *
    )
    select * from taken order by priority desc, seq
  loop
    e.status := 'running';
    e.attempts := e.attempts + 1;
    e.worker_id := p_worker_id;
    e.started_at := now();
    v_members := v_members || e;
  end loop;
  if v_next.more or cardinality(v_members) < cardinality(v_rows) then
    notify action_queue;
  end if;
  return v_members;
end
$$;
