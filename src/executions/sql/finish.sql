-- Logs executions that the caller has deleted from the queue and given a final status, and tells whoever waits.
-- Returns whether any of them headed a lane.
create or replace function acta.finish(p_finished acta.execution_queue[]) returns boolean
language plpgsql as $$
declare
  e acta.execution_queue;
  v_lanes bigint[];
  v_outcome text;
  v_logged integer;
  v_unused text;
begin
  v_unused := acta.require_flush();
  insert into acta.execution_log select * from unnest(p_finished);
  get diagnostics v_logged = row_count;
  if v_logged <> cardinality(p_finished) then
    raise exception 'Only % of % outcomes were logged.', v_logged, cardinality(p_finished) using errcode = 'internal_error';
  end if;

  foreach e in array p_finished loop
    if e.lane is not null then
      v_lanes := v_lanes || e.lane;
    end if;
    if e.reply_to is not null then
      v_outcome := jsonb_build_array(
        e.execution_id, e.status, e.attempts, e.state_key, acta.iso_time(e.started_at), acta.iso_time(e.finished_at),
        e.output, e.error);
      -- NOTIFY carries under 8,000 bytes. Given the id alone, the waiter reads the rest.
      v_unused := pg_notify(e.reply_to, case when octet_length(v_outcome) < 7900 then v_outcome else '["' || e.execution_id || '"]' end);
    end if;
  end loop;

  if v_lanes is not null then
    insert into acta.lane_checks values (v_lanes);
  end if;
  notify action_finished;
  return v_lanes is not null;
end
$$;
