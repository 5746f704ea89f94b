-- Marks a worker's next executions as running: up to p_group_size a track for groups, and up to p_slots to run alone.
-- p_busy counts the slots that each action holds, and p_cursors is this function's own note of whose turn is next.
-- The settings pin each statement to its index, whatever the queue's size was when it was planned.
create or replace function acta.claim(
  p_worker_id integer, p_group_size integer, p_slots integer, p_slots_per_action integer, p_busy jsonb, p_slow text[],
  inout cursors jsonb, out claimed jsonb, out more boolean, out due_in_ms double precision)
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
set jit = off
as $$
declare
  v_alone boolean := false;
  v_track text := '';
  v_tracks jsonb := '[]';
  v_left integer;
  v_limit integer;
  v_batch record;
begin
  -- The reaper takes this lock exclusively, so nothing is claimed for a worker that it has removed.
  perform pg_advisory_xact_lock_shared(hashtext('acta worker'), p_worker_id);
  if not exists (select from acta.workers where worker_id = p_worker_id) then
    return;
  end if;

  due_in_ms := acta.release_due();
  more := acta.promote_heads();
  claimed := '[]';

  -- Visits the common track, then each other track that has work. Those for slots are shared out afterwards.
  loop
    if v_alone or v_track = any (p_slow) then
      v_tracks := v_tracks || jsonb_build_object('alone', v_alone, 'track', v_track);
    elsif p_group_size > 0 then
      v_batch := acta.claim_track(p_worker_id, false, v_track, p_group_size, false, p_slow, cursors);
      claimed := claimed || v_batch.claimed;
      cursors := v_batch.cursors;
      more := more or v_batch.more;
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
