-- Logs executions that the caller has deleted from the queue and given a final status, and tells whoever waits.
-- Returns the news for workers, as `News` in worker/news.ts, if that may have freed other work: a lane's or a saga's
-- next, or a place under a concurrency limit.
create or replace function acta.finish(p_finished acta.execution_queue[]) returns text
language plpgsql as $$
declare
  e acta.execution_queue;
  follower acta.execution_queue;
  v_followers acta.execution_queue[];
  v_lanes bigint[];
  v_frees boolean := false;
  v_outcome text;
  v_logged integer;
  v_any_to_follow_up boolean;
  v_unused text;
begin
  -- From here on, acta.end_run spares this backend.
  v_unused := pg_advisory_xact_lock(hashtext('acta commit'), pg_backend_pid());
  v_unused := acta.require_flush();
  with logged as (
    insert into acta.execution_log select * from unnest(p_finished)
    returning tenant_id, execution_id, action_id, finished_at, acta.outcome_of(status, error) as outcome,
      acta.latency_ms(status, created_at, run_at, approval, finished_at) as latency_ms,
      num_nonnulls(lane, saga_id, reply_to, nullif(track, '')) > 0 as to_follow_up
  ), counted as (
    insert into acta.stats_inbox
    select tenant_id, action_id, outcome, max(finished_at), array_agg(latency_ms) from logged group by 1, 2, 3
  ), announced as (
    insert into acta.feed_inbox (kind, tenant_ids, ids)
    select 'outcome', array_agg(tenant_id), array_agg(execution_id) from logged having count(*) > 0
  )
  select count(*), bool_or(to_follow_up) into v_logged, v_any_to_follow_up from logged;
  if v_logged <> cardinality(p_finished) then
    raise exception 'Only % of % outcomes were logged.', v_logged, cardinality(p_finished) using errcode = 'internal_error';
  end if;
  notify action_finished;
  if v_any_to_follow_up is not true then
    return null;
  end if;

  foreach e in array p_finished loop
    if e.lane is not null then
      v_lanes := v_lanes || e.lane;
    end if;
    if e.saga_id is not null then
      v_frees := true;
      insert into acta.saga_checks values (e.tenant_id, e.saga_id);
    end if;
    if e.track <> '' then
      v_frees := true;
      -- An atomic batch that did not succeed ends as its leader did.
      if e.batch_id = e.execution_id and e.status <> 'success' then
        foreach follower in array acta.take_followers(e.batch_id) loop
          follower.status := e.status;
          follower.error := e.error;
          follower.attempts := e.attempts;
          follower.started_at := e.started_at;
          follower.finished_at := e.finished_at;
          v_followers := v_followers || follower;
        end loop;
      end if;
    end if;
    if e.reply_to is not null then
      v_outcome := json_build_array(
        e.execution_id, e.status, e.attempts, e.state_key, acta.iso_time(e.started_at), acta.iso_time(e.finished_at),
        e.output, e.error, e.attempt_errors, e.action_version);
      -- NOTIFY carries under 8,000 bytes. Given the id alone, the waiter reads the rest.
      v_unused := pg_notify(e.reply_to, case when octet_length(v_outcome) < 7900 then v_outcome else '["' || e.execution_id || '"]' end);
    end if;
  end loop;

  if v_followers is not null then
    v_unused := acta.finish(v_followers);
  end if;
  if v_lanes is not null then
    insert into acta.lane_checks values (v_lanes);
  end if;
  return case when v_frees then '' when v_lanes is not null then 'lanes' end;
end
$$;
