-- p_task holds the columns that a caller chooses. The verdict is created, replayed, or why it was refused.
create or replace function acta.create_task(p_task jsonb, p_limits jsonb, out id uuid, out verdict text)
language plpgsql as $$
declare
  t constant acta.tasks := jsonb_populate_record(null::acta.tasks, p_task);
  v_parent acta.tasks;
  v_now timestamptz;
begin
  if t.key_hash is not null then
    perform pg_advisory_xact_lock(hashtext('acta task key'), hashtext(t.key_hash::text));
    select task_id, case when request_hash = t.request_hash then 'replayed' else 'mismatch' end into id, verdict
    from acta.tasks where tenant_id = t.tenant_id and key_hash = t.key_hash;
    if found then
      return;
    end if;
  end if;
  if not exists (select from acta.agents where tenant_id = t.tenant_id and agent_id = t.assignee_id) then
    verdict := 'no_assignee';
  elsif t.parent_id is not null then
    v_parent := acta.lock_task_tree(t.tenant_id, t.parent_id);
    select case
      when v_parent.finished_at is not null then 'parent_finished'
      when cardinality(v_parent.path) > (p_limits ->> 'depth')::integer then 'too_deep'
      when count(*) filter (where parent_id = t.parent_id) >= (p_limits ->> 'children')::integer then 'too_wide'
      when count(*) >= (p_limits ->> 'tree')::integer then 'too_large'
    end into verdict
    from acta.tasks where tenant_id = t.tenant_id and root_id = v_parent.root_id;
  end if;
  if verdict is not null then
    return;
  end if;

  v_now := clock_timestamp();
  id := (acta.new_execution_ids(v_now, 1))[1];
  insert into acta.tasks (
    tenant_id, task_id, parent_id, root_id, path, project_id, trace_id, assigner_id, assignee_id, overseers, goal,
    constraints, acceptance_criteria, result_schema, priority, due_at, max_attempts, key_hash, request_hash, created_at,
    difficulty, max_steps, max_tokens, max_seconds, max_depth, paused)
  values (
    t.tenant_id, id, t.parent_id, coalesce(v_parent.root_id, id), v_parent.path || id,
    coalesce(t.project_id, v_parent.project_id), coalesce(t.trace_id, v_parent.trace_id, id), t.assigner_id, t.assignee_id,
    array(select distinct agent from unnest(v_parent.overseers || array[v_parent.assignee_id, t.assigner_id]) agent where agent is not null),
    t.goal, t.constraints, t.acceptance_criteria, t.result_schema, coalesce(t.priority, v_parent.priority, 0), v_now,
    t.max_attempts, t.key_hash, t.request_hash, v_now,
    coalesce(t.difficulty, 'normal'), t.max_steps, t.max_tokens, t.max_seconds, t.max_depth, coalesce(v_parent.paused, false));
  perform acta.announce_task(t.tenant_id, 'agent ' || t.assignee_id), acta.require_flush();
  verdict := 'created';
end
$$;
