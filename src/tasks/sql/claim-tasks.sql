-- Leases an agent's next tasks: highest priority first, then oldest.
create or replace function acta.claim_tasks(p_tenant_id text, p_agent_id text, p_count integer, p_lease_ms double precision)
returns setof acta.tasks
language plpgsql as $$
begin
  return query
  update acta.tasks
  set status = 'in_progress', leased = true, attempts = attempts + 1, started_at = coalesce(started_at, clock_timestamp()),
    due_at = clock_timestamp() + p_lease_ms * interval '1 ms'
  where tenant_id = p_tenant_id and task_id = any (array(
    select task_id from acta.tasks
    where tenant_id = p_tenant_id and assignee_id = p_agent_id and not leased and not paused and due_at <= clock_timestamp()
    order by priority desc, created_at limit p_count for update skip locked))
  returning *;
  perform acta.require_flush();
end
$$;
