-- Queues a run for each due schedule that is still as the worker read it, and moves it to its following tick in the
-- same transaction. Returns how many it moved.
create or replace function acta.fire_schedules(p_ticks jsonb) returns integer
language plpgsql as $$
declare
  v_tick record;
  s acta.schedules;
  v_key acta.api_keys;
  v_moved integer := 0;
begin
  for v_tick in
    select * from jsonb_to_recordset(p_ticks) as (
      tenant_id text, schedule_id uuid, cron text, timezone text, next_run_at timestamptz, following timestamptz, error jsonb)
  loop
    -- The worker was held up, and its answer would give the missed ticks a second run. It will look again.
    continue when v_tick.following <= now();
    select * into s from acta.schedules
    where tenant_id = v_tick.tenant_id and schedule_id = v_tick.schedule_id
      and next_run_at = v_tick.next_run_at and cron = v_tick.cron and timezone = v_tick.timezone
    for update skip locked;
    continue when not found;

    select * into v_key from acta.api_keys where tenant_id = s.tenant_id and key_id = s.key_id;
    s.error := v_tick.error;
    -- A replacement that raced with a tick can set next_run_at back to that tick.
    if v_key.revoked_at is null and s.error is null and s.next_run_at > coalesce(s.last_run_at, '-infinity') then
      begin
        s.last_execution_id := acta.queue_unchecked(
          s.tenant_id, s.agent_id, s.key_id, nullif(v_key.claims, '{}'), s.action, s.input, 'schedule', s.schedule_id,
          null, s.priority, null);
        s.last_run_at := now();
      exception
        when serialization_failure or deadlock_detected or lock_not_available then
          continue; -- the tick stays due
        when undefined_object then
          s.error := jsonb_build_object('code', 'action_removed', 'message', format('Action "%s" has been removed.', s.action));
        when others then
          s.error := jsonb_build_object('code', 'not_queued', 'message', sqlerrm);
      end;
    end if;

    update acta.schedules
    set next_run_at = case when v_key.revoked_at is null then v_tick.following end,
      last_run_at = s.last_run_at, last_execution_id = s.last_execution_id, error = s.error
    where tenant_id = s.tenant_id and schedule_id = s.schedule_id;
    v_moved := v_moved + 1;
  end loop;
  perform acta.require_flush();
  return v_moved;
end
$$;
