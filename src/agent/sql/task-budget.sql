-- What a task has left: the least over it and the tasks above it. Null is no limit. Defaults bind only a model's tasks.
-- It is planned under the settings of acta.advance_tasks.
create or replace function acta.task_budget(
  t acta.tasks, out steps integer, out tokens bigint, out deadline timestamptz, out depth integer)
language plpgsql stable as $$
begin
  select
    min(coalesce(above.max_steps, case when model is not null then coalesce(agent.max_steps, 25) end) - coalesce(used.steps, 0)),
    min(above.max_tokens - coalesce(used.tokens, 0)),
    min(coalesce(above.started_at, above.created_at) + above.max_seconds * interval '1 s'),
    -- The default depth starts at the first model's task, unless that or one above it has a depth of its own.
    least(min(level + above.max_depth), nullif(
      min(level) filter (where model is not null or above.max_depth is not null),
      min(level) filter (where above.max_depth is not null)) + 3) - cardinality(t.path)
  into steps, tokens, deadline, depth
  from unnest(t.path) with ordinality line (id, level)
    cross join lateral (select * from acta.tasks where tenant_id = t.tenant_id and task_id = id offset 0) above
    cross join lateral (select * from acta.agents where tenant_id = t.tenant_id and agent_id = above.assignee_id offset 0) agent
    left join lateral (select * from acta.task_usage where tenant_id = t.tenant_id and task_id = id offset 0) used on true;
end
$$;
