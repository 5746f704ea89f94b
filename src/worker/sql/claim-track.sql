-- Claims up to p_limit executions from one track. Those of the p_set_aside actions move to their own tracks instead.
create or replace function acta.claim_track(
  p_worker_id integer, p_alone boolean, p_track text, p_limit integer, p_run_alone boolean, p_set_aside text[],
  inout cursors jsonb, out claimed jsonb, out more boolean)
language plpgsql as $$
declare
  v_next record := acta.lock_next(p_alone, p_track, p_limit, cursors);
  v_rows constant tid[] := v_next.row_ids;
begin
  cursors := v_next.cursors;
  more := v_next.more;
  claimed := '[]';
  if v_rows = '{}' then
    return;
  end if;

  if p_set_aside <> '{}' then
    update acta.execution_queue set track = action where ctid = any (v_rows) and action = any (p_set_aside);
  end if;
  with running as (
    update acta.execution_queue
    set status = 'running', attempts = attempts + 1, worker_id = p_worker_id, started_at = now(), alone = p_run_alone
    where ctid = any (v_rows)
    returning ctid, priority, seq, tenant_id, execution_id, attempts, track, action, action_id, batch_id
  )
  select coalesce(jsonb_agg(jsonb_build_array(
    priority, seq, ctid, tenant_id, execution_id, attempts, case when p_run_alone then track else action end, action_id,
    case when p_run_alone then acta.timeout_ms(action_id, batch_id) end
  )), '[]') into claimed from running;
end
$$;
