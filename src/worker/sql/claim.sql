-- Marks a worker's next executions as running: up to p_group_size a track for groups, and up to p_slots to run alone.
-- p_busy counts the slots that each track holds, and cursors is this function's own note of whose turn is next.
-- The settings pin each statement to its index, whatever the queue's size was when it was planned.
create or replace function acta.claim(
  p_worker_id integer, p_group_size integer, p_slots integer, p_slots_per_action integer, p_busy jsonb, p_slow text[],
  inout cursors jsonb, out claimed jsonb, out more boolean, out due_in_ms double precision, out to_check boolean)
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
set jit = off
as $$
declare
  -- The reaper takes this exclusively, and `acta pause` the table below, so that no claim is in flight when they look.
  v_unused text := pg_advisory_xact_lock_shared(hashtext('acta worker'), p_worker_id);
  v_leased boolean;
  v_has_checks boolean;
  v_next_due timestamptz;
  v_paused text[];
  v_limited text[];
  v_alone boolean := false;
  v_track text := '';
  v_tracks jsonb := '[]';
  v_left integer;
  v_limit integer;
  v_batch record;
begin
  lock table acta.pauses in row share mode;
  select
    exists (select from acta.workers where worker_id = p_worker_id),
    exists (select from acta.lane_checks),
    (select true from acta.execution_queue where unchecked order by seq limit 1) is true
      or exists (select from acta.saga_checks),
    (select ready_at from acta.execution_queue where ready_at is not null order by ready_at limit 1),
    array(select action from acta.pauses),
    array(select name from acta.current_actions where concurrency is not null)
  into v_leased, v_has_checks, to_check, v_next_due, v_paused, v_limited;
  if not v_leased then
    return;
  end if;

  claimed := '[]';
  more := v_has_checks and acta.promote_heads();
  -- After the checks, since one that this adds must be made after this commits.
  if v_next_due <= now() then
    more := acta.release_due() or more;
  end if;
  due_in_ms := date_part('epoch', v_next_due - clock_timestamp()) * 1000;
  if '*' = any (v_paused) then
    return;
  end if;

  -- Visits the common track, then each other track that has work. Those for slots are shared out afterwards.
  loop
    if v_alone or v_track = any (p_slow) then
      v_tracks := v_tracks || jsonb_build_object('alone', v_alone, 'track', v_track);
    else
      v_limit := case when v_track = '' then p_group_size else acta.track_room(v_track, p_group_size, v_paused, v_limited) end;
      if v_limit > 0 then
        v_batch := acta.claim_track(
          p_worker_id, false, v_track, v_limit, false,
          case when v_track = '' then p_slow || v_paused || v_limited else '{}' end, cursors);
        claimed := claimed || v_batch.claimed;
        cursors := v_batch.cursors;
        more := more or v_batch.more;
      end if;
    end if;
    select alone, track into v_alone, v_track from acta.execution_queue
    where status = 'pending' and not blocked and ready_at is null and (alone, track) > (v_alone, v_track)
    order by alone, track limit 1;
    exit when not found;
  end loop;

  v_left := jsonb_array_length(v_tracks);
  if v_left = 0 or p_slots = 0 then
    return;
  end if;
  for v_alone, v_track in
    select alone, track from jsonb_to_recordset(v_tracks) as (alone boolean, track text)
    order by coalesce((p_busy ->> track)::integer, 0), random()
  loop
    v_limit := least(ceil(p_slots::numeric / v_left), p_slots_per_action - coalesce((p_busy ->> v_track)::integer, 0));
    v_limit := acta.track_room(v_track, v_limit, v_paused, v_limited);
    v_left := v_left - 1;
    continue when v_limit <= 0;
    v_batch := acta.claim_track(p_worker_id, v_alone, v_track, v_limit, true, '{}', cursors);
    claimed := claimed || v_batch.claimed;
    cursors := v_batch.cursors;
    more := more or v_batch.more;
    p_slots := p_slots - jsonb_array_length(v_batch.claimed);
    p_busy := p_busy || jsonb_build_object(
      v_track, coalesce((p_busy ->> v_track)::integer, 0) + jsonb_array_length(v_batch.claimed));
    -- These attempts count, so they must survive a crash of the server that one of them causes.
    perform acta.require_flush();
  end loop;
end
$$;
