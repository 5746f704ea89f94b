-- Takes unfinished executions from the worker that claimed them. Those that it no longer holds are left alone, so
-- this is safe after a commit whose answer was lost.
--   refund   it never ran, or is not to blame: pending again, at no attempt
--   isolate  the same, but it must run alone next
--   charge   the attempt counts: pending after a backoff if the error is transient and attempts remain, else failed
create or replace function acta.release(p_worker_id integer, p_members jsonb, p_verdict text, p_state text, p_message text)
returns void
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
  v_member record;
  v_policy acta.actions;
  e acta.execution_queue;
  v_failed acta.execution_queue[];
begin
  -- A cancel in progress goes first, so that the run which it stopped is not recorded as a failure.
  perform pg_advisory_xact_lock_shared(hashtext('acta cancel'), uuid_hash(execution_id))
  from jsonb_to_recordset(p_members) as (execution_id uuid);
  for v_member in
    select queue.tenant_id, queue.execution_id, queue.attempts, queue.run
    from jsonb_to_recordset(p_members) as member (tenant_id text, execution_id uuid, attempts integer), lateral (
      select *, xmax as run from acta.execution_queue
      where tenant_id = member.tenant_id and execution_id = member.execution_id offset 0) queue
    where queue.attempts = member.attempts and queue.worker_id = p_worker_id
    order by queue.seq
  loop
    -- A run that is still going holds the row, and its transaction id is the row's xmax.
    perform acta.end_run(v_member.run);
    delete from acta.execution_queue
    where tenant_id = v_member.tenant_id and execution_id = v_member.execution_id
      and attempts = v_member.attempts and worker_id = p_worker_id
    returning * into e;
    continue when not found;

    e.worker_id := null;
    if p_verdict = 'charge' then
      select * into v_policy from acta.actions where action_id = e.action_id;
      if not (acta.is_transient(p_state) and e.attempts < coalesce(v_policy.max_attempts, 0)) then
        e.status := 'failed';
        e.error := acta.describe_error(p_state, p_message, null, null);
        e.finished_at := clock_timestamp();
        v_failed := v_failed || e;
        continue;
      end if;
      e.attempt_errors := coalesce(e.attempt_errors, '[]') || (acta.describe_error(p_state, p_message, null, null)
        || jsonb_build_object('attempt', e.attempts, 'failed_at', acta.iso_time(clock_timestamp())));
      -- The backoff doubles, up to an hour, with up to a quarter added. A lost worker's lease was wait enough.
      if p_state <> 'AC003' then
        e.ready_at := clock_timestamp()
          + least(v_policy.backoff_ms * 2 ^ least(e.attempts - 1, 30), 3600000) * (1 + random() / 4) * interval '1 ms';
      end if;
    else
      e.attempts := e.attempts - 1;
      e.alone := e.alone or p_verdict = 'isolate';
    end if;
    e.status := 'pending';
    e.started_at := null;
    e.track := case when e.alone and e.track = '' then e.action else e.track end;
    insert into acta.execution_queue select (e).*;
  end loop;

  if v_failed is not null then
    perform acta.finish(v_failed);
  end if;
  notify action_queue;
end
$$;
