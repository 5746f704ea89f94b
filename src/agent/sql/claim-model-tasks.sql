-- Leases the next tasks of all agents whose models are at these providers: highest priority first, then oldest.
create or replace function acta.claim_model_tasks(p_providers text[], p_count integer, p_lease_ms double precision)
returns setof acta.tasks
language plpgsql set jit = off as $$
begin
  return query
  update acta.tasks
  set status = 'in_progress', leased = true, attempts = attempts + 1, started_at = coalesce(started_at, clock_timestamp()),
    due_at = clock_timestamp() + p_lease_ms * interval '1 ms', awaited_execution = null, awaits_subtasks = false
  where ctid = any (array(
    select ready.ctid from acta.agents agent, lateral (
      select ctid, priority, created_at from acta.tasks
      where tenant_id = agent.tenant_id and assignee_id = agent.agent_id and not leased and not paused and due_at <= now()
      order by priority desc, created_at limit p_count for update skip locked) ready
    where model is not null and split_part(model, ':', 1) = any (p_providers)
      and split_part(coalesce(large_model, model), ':', 1) = any (p_providers)
    order by priority desc, ready.created_at limit p_count))
  returning *;
  if found then
    perform acta.require_flush();
  end if;
end
$$;
