-- What a task has left: the least over it and the tasks above it. Null is no limit. Defaults bind only a model's tasks.
create or replace function acta.task_budget(
  t acta.tasks, out steps integer, out tokens bigint, out deadline timestamptz, out depth integer)
language plpgsql set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  v_first constant integer := (
    select min(level) from unnest(t.path) with ordinality line (id, level), lateral (
      select from acta.tasks above join acta.agents agent on (agent.tenant_id, agent.agent_id) = (above.tenant_id, above.assignee_id)
      where above.tenant_id = t.tenant_id and task_id = id and (model is not null or above.max_depth is not null) offset 0) bound);
begin
  select
    min(coalesce(above.max_steps, case when model is not null then coalesce(agent.max_steps, 25) end) - coalesce(used.steps, 0)),
    min(above.max_tokens - coalesce(used.tokens, 0)),
    min(coalesce(above.started_at, above.created_at) + above.max_seconds * interval '1 s'),
    min(level + coalesce(above.max_depth, case when level = v_first then 3 end)) - cardinality(t.path)
  into steps, tokens, deadline, depth
  from unnest(t.path) with ordinality line (id, level)
    cross join lateral (select * from acta.tasks where tenant_id = t.tenant_id and task_id = id offset 0) above
    cross join lateral (select * from acta.agents where tenant_id = t.tenant_id and agent_id = above.assignee_id offset 0) agent
    left join lateral (select * from acta.task_usage where tenant_id = t.tenant_id and task_id = id offset 0) used on true;
end
$$;
