-- How many of p_wanted a claim may take from a track, given the pauses and concurrency limits of the actions that the
-- track names. An atomic batch's track names several.
create or replace function acta.track_room(p_track text, p_wanted integer, p_paused text[], p_limited text[]) returns integer
language plpgsql as $$
declare
  v_actions constant text[] := string_to_array(p_track, ' ');
begin
  if v_actions && p_paused then
    return 0;
  elsif p_wanted <= 0 or not v_actions && p_limited then
    return p_wanted;
  end if;
  -- Claims of limited work take turns, so that each counts what the last one took.
  perform pg_advisory_xact_lock(hashtext('acta concurrency'), 0);
  return least(p_wanted, (
    select min(concurrency - (
      select count(*) from acta.execution_queue
      where status = 'running' and track <> '' and name = any (string_to_array(track, ' '))))
    from acta.current_actions where name = any (v_actions)));
end
$$;
