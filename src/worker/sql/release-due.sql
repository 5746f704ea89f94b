-- Makes ready the executions whose wait is over. One that has an order key and no lane yet joins the end of its lane.
-- A request for approval that is due has expired. Returns whether any was due.
create or replace function acta.release_due() returns boolean
language plpgsql as $$
declare
  v_rows tid[];
  v_lanes bigint[];
  v_expired acta.execution_queue[];
begin
  -- One at a time, so that they join their lanes in the order due.
  if not pg_try_advisory_xact_lock(hashtext('acta due'), 0) then
    return false;
  end if;
  select array_agg(ctid), array_agg(case when lane is null then acta.lane(tenant_id, order_key) end) into v_rows, v_lanes
  from (
    select ctid, lane, tenant_id, order_key from acta.execution_queue
    where ready_at <= now() order by ready_at, seq limit 1000 for update skip locked) due;
  if v_rows is null then
    return false;
  end if;

  with expired as (
    delete from acta.execution_queue queue where ctid = any (v_rows) and status = 'awaiting_approval' returning queue)
  select array_agg(queue) into v_expired from expired;
  if v_expired is not null then
    perform acta.finish_cancelled(v_expired, 'approval_expired', 'Nobody approved it in time.');
  end if;

  perform acta.lock_keys(v_lanes, '[]');
  for i in 1..cardinality(v_rows) loop
    continue when v_lanes[i] is null;
    update acta.execution_queue set ready_at = null, lane = v_lanes[i], seq = nextval('acta.execution_seq'), blocked = true
    where ctid = v_rows[i];
  end loop;
  update acta.execution_queue set ready_at = null where ctid = any (v_rows);
  v_lanes := array_remove(v_lanes, null);
  if v_lanes <> '{}' then
    insert into acta.lane_checks values (v_lanes);
  end if;
  return true;
end
$$;
