-- Starts a saga's next item. After a failure it cancels the items that have not started, and then rolls back the
-- finished ones, last first and one at a time. It works from the rows alone, so repeating it is harmless.
create or replace function acta.advance_saga(p_tenant_id text, p_saga_id uuid) returns void
language plpgsql set enable_seqscan = off set jit = off as $$
declare
  -- A saga's ids differ only in their counter.
  v_last_id constant uuid := left(p_saga_id::text, -3) || 'fff';
  v_failed boolean;
  v_under_way boolean;
  v_unfinished uuid[];
  v_taken acta.execution_queue[];
  v_item record;
  v_rollback record;
begin
  select
    bool_or(status in ('failed', 'cancelled')), bool_or(status not in ('success', 'failed', 'cancelled') and not held),
    array_agg(execution_id order by execution_id) filter (where status not in ('success', 'failed', 'cancelled'))
  into v_failed, v_under_way, v_unfinished
  from acta.action_executions, lateral (select blocked and lane is null) flags (held)
  where tenant_id = p_tenant_id and execution_id between p_saga_id and v_last_id;

  if not v_failed then
    update acta.execution_queue set blocked = false, ready_at = now()
    where tenant_id = p_tenant_id and execution_id = v_unfinished[1] and not v_under_way;
    return;
  end if;

  if v_unfinished is not null then
    with taken as (
      delete from acta.execution_queue queue
      where tenant_id = p_tenant_id and execution_id = any (v_unfinished) and status <> 'running' returning queue)
    select coalesce(array_agg(queue), '{}') into v_taken from taken;
    perform acta.finish_cancelled(v_taken, 'saga_failed', 'Another item of its saga failed.');
    -- One that is running asks for another check when it ends.
    if cardinality(v_taken) < cardinality(v_unfinished) then
      return;
    end if;
  end if;

  for v_item in
    select execution_id, key_id from acta.execution_log
    where tenant_id = p_tenant_id and execution_id between p_saga_id and v_last_id and status = 'success'
    order by execution_id desc
  loop
    v_rollback := acta.latest_rollback(p_tenant_id, v_item.execution_id);
    continue when v_rollback.status = 'success';
    -- One that failed stops the rest, which may depend on it, until someone has rolled that item back.
    exit when v_rollback.status is not null;
    exit when (acta.queue_rollback(p_tenant_id, v_item.execution_id, v_item.key_id)).verdict is not null;
  end loop;
end
$$;
