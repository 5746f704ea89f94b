-- Which of these executions may go. An atomic batch or a saga goes whole, with its first execution, since a repeat of
-- its request must find all of it or none.
create or replace function acta.expired_executions(p_tenant_id text, p_ids uuid[]) returns setof uuid
language plpgsql stable
set plan_cache_mode = force_custom_plan set enable_seqscan = off set enable_sort = off set jit = off
as $$
declare
  v_cutoff constant timestamptz := acta.retention_cutoff(p_tenant_id);
begin
  -- Each `offset 0` makes its subquery one look-up for each row, whatever the statistics say.
  return query
  with logged as materialized (
    select log.* from unnest(p_ids) id, lateral (
      select case when undoes is null then coalesce(batch_id, saga_id) end as together_id,
        execution_id, status, finished_at, origin, parent_id, saga_id
      from acta.execution_log where tenant_id = p_tenant_id and execution_id = id offset 0) log
  ), members as materialized (
    select first_id, e.execution_id, e.saga_id is not null and e.status <> 'success' as fails_saga,
      rollback.status <> 'success' as not_undone,
      (e.finished_at < v_cutoff) is not true
        or rollback.status is not null and (rollback.finished_at < v_cutoff) is not true
        -- Its key is what stops its parent from being rolled back or retried a second time.
        or e.origin in ('rollback', 'retry') is true and exists (
          select from acta.execution_log where tenant_id = p_tenant_id and execution_id = e.parent_id offset 0)
        or exists (
          select from (
            -- The order rules out every index but outbox_execution.
            select status from acta.outbox where tenant_id = p_tenant_id and execution_id between e.execution_id and e.execution_id
            order by execution_id offset 0) sent
          where status in ('pending', 'dead')) as is_kept
    from (
      select execution_id as first_id, execution_id, status, finished_at, origin, parent_id, saga_id
      from logged where together_id is null
      union all
      select together_id, item.* from logged, lateral (
        select execution_id, status, finished_at, origin, parent_id, saga_id from acta.action_executions
        -- The ids of a batch or a saga differ only in their counter.
        where tenant_id = p_tenant_id and execution_id between together_id and (left(together_id::text, -3) || 'fff')::uuid
        offset 0) item
      where together_id = logged.execution_id) e
    left join lateral (
      select undoing.* from (
        select execution_id from acta.idempotency_keys
        where tenant_id = p_tenant_id and key_hash = acta.rollback_key(e.execution_id) offset 0) held, lateral (
        select status, finished_at from acta.action_executions
        where tenant_id = p_tenant_id and execution_id = held.execution_id offset 0) undoing
      offset 0) rollback on true
  ), needed (execution_id) as (
    select * from acta.unread_ids(p_tenant_id)
    union all
    -- A follow-up takes its key and claims from its parent when it is checked.
    select parent_id from (select tenant_id, parent_id from acta.execution_queue where unchecked offset 0) follow_ups
    where tenant_id = p_tenant_id
    union all
    select saga_id from acta.saga_checks where tenant_id = p_tenant_id
  )
  select execution_id from members where first_id not in (
    select first_id from members
    where is_kept or execution_id = any (array(select execution_id from members intersect select * from needed))
    union all (
      -- A failed saga whose rollback did not succeed waits for a person.
      select first_id from members where fails_saga intersect select first_id from members where not_undone));
end
$$;
