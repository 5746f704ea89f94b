-- Frees the executions of workers whose lease has run out, and returns how many there were. Only an execution that
-- ran alone can be blamed for its worker's death, so only its attempt counts.
create or replace function acta.reap() returns integer
language plpgsql set lock_timeout = '1s' as $$
declare
  v_worker_id integer;
  v_held record;
  v_freed integer := 0;
begin
  for v_worker_id in select worker_id from acta.workers where expires_at <= now() for no key update skip locked loop
    -- A claim or an unclaimed group holds this lock. It is ended, and the next turn does the rest.
    if not pg_try_advisory_xact_lock(hashtext('acta worker'), v_worker_id) then
      perform acta.end_run(run.transactionid)
      from pg_locks held join pg_locks run using (pid) join pg_database on pg_database.oid = held.database
      where (held.locktype, held.classid, held.objid, datname) = ('advisory', hashtext('acta worker'), v_worker_id, current_database())
        and run.locktype = 'transactionid' and run.granted;
      continue;
    end if;
    -- A scan of the queue, which is rare, spares every claim the upkeep of an index on worker_id.
    for v_held in
      select alone, jsonb_agg(jsonb_build_object('tenant_id', tenant_id, 'execution_id', execution_id, 'attempts', attempts)) as members
      from acta.execution_queue where worker_id = v_worker_id group by alone
    loop
      perform acta.release(
        v_worker_id, v_held.members, case when v_held.alone then 'charge' else 'isolate' end,
        'AC003', 'The worker stopped while it ran this execution.');
      v_freed := v_freed + jsonb_array_length(v_held.members);
    end loop;
    delete from acta.workers where worker_id = v_worker_id;
  end loop;
  return v_freed;
end
$$;
