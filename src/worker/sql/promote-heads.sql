-- Unblocks the first execution of each lane that is due a check. Doing so twice is harmless, since a lane's first is
-- always entitled to run. Returns whether it leaves more than the common track to see to: other tracks, or more checks.
create or replace function acta.promote_heads() returns boolean
language plpgsql as $$
declare
  v_lanes bigint[];
  v_checks integer;
  v_rows tid[];
  v_batches uuid[];
  v_needs_claim boolean;
begin
  with checked as (
    delete from acta.lane_checks where ctid = any (array(select ctid from acta.lane_checks limit 64 for update skip locked))
    returning lanes
  )
  select array(select distinct unnest(lanes) from checked), (select count(*) from checked) into v_lanes, v_checks;

  -- A new statement, so that it sees the commits that asked for the checks.
  select array_agg(ctid) filter (where batch_id is null), array_agg(batch_id) filter (where batch_id is not null)
  into v_rows, v_batches
  from unnest(v_lanes) checked, lateral (
    select ctid, blocked, batch_id from acta.execution_queue where lane = checked order by seq limit 1) head
  where blocked;

  -- An atomic batch is ready once it heads every one of its lanes.
  if v_batches is not null then
    v_rows := v_rows || array(
      select (select ctid from acta.execution_queue where batch_id = batch and execution_id = batch)
      from (select distinct unnest(v_batches)) batches (batch)
      where (
        select bool_and((select batch_id from acta.execution_queue where lane = member.lane order by seq limit 1) is not distinct from batch)
        from acta.execution_queue member where batch_id = batch and lane is not null));
  end if;

  -- Rows are locked in ctid order, so two claims cannot deadlock.
  if v_rows is not null then
    with promoted as (update acta.execution_queue set blocked = false where ctid = any (v_rows) and blocked returning track)
    select bool_or(track <> '') into v_needs_claim from promoted;
  end if;
  return v_checks = 64 or v_needs_claim is true;
end
$$;
