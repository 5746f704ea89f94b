-- Unblocks the first execution of each lane that is due a check. Doing so twice is harmless, since a lane's first is
-- always entitled to run. Returns whether checks may remain.
create or replace function acta.promote_heads() returns boolean
language plpgsql as $$
declare
  v_lanes bigint[];
  v_checks integer;
begin
  with checked as (
    delete from acta.lane_checks where ctid = any (array(select ctid from acta.lane_checks limit 64 for update skip locked))
    returning lanes
  )
  select array(select distinct unnest(lanes) from checked), (select count(*) from checked) into v_lanes, v_checks;
  if v_checks = 0 then
    return false;
  end if;

  -- A new statement, so that it sees the commits that asked for the checks. Rows are locked in ctid order.
  update acta.execution_queue set blocked = false
  where blocked and ctid = any (array(
    select head.ctid from unnest(v_lanes) checked, lateral (
      select ctid, blocked from acta.execution_queue where lane = checked order by seq limit 1) head
    where head.blocked));
  return v_checks = 64;
end
$$;
