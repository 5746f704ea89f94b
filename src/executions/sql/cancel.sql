-- Cancels an unfinished execution, with all of its atomic batch. Whoever deletes the row first wins, so this returns
-- false if a run committed meanwhile.
create or replace function acta.cancel(p_tenant_id text, p_execution_id uuid, p_message text) returns boolean
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  v_id uuid;
  v_row record;
  e acta.execution_queue;
begin
  select coalesce(batch_id, execution_id) into v_id from acta.execution_queue
  where tenant_id = p_tenant_id and execution_id = p_execution_id;
  -- Keeps the worker from taking the stopped run for a failure, and recording that first.
  perform pg_advisory_xact_lock(hashtext('acta cancel'), uuid_hash(v_id));
  set local lock_timeout = '50ms';
  loop
    select xmax as run, alone and status = 'running' as runs_alone into v_row from acta.execution_queue
    where tenant_id = p_tenant_id and execution_id = v_id;
    exit when not found;
    -- A group is left to end by itself, which takes milliseconds.
    if v_row.runs_alone then
      perform acta.end_run(v_row.run);
    end if;
    begin
      delete from acta.execution_queue where tenant_id = p_tenant_id and execution_id = v_id returning * into e;
      exit when found;
    exception when lock_not_available then
      null;
    end;
  end loop;
  set local lock_timeout = 0;

  if e.execution_id is null then
    return false;
  end if;
  perform acta.finish_cancelled(array[e], 'cancelled', p_message);
  return true;
end
$$;
