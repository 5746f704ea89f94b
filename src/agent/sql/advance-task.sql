-- One fenced write of the agent loop: `Write` in journal.ts. Answers with a `Standing`.
create or replace function acta.advance_task(p jsonb) returns jsonb
language plpgsql as $$
declare
  v_tenant_id constant text := p ->> 'tenant_id';
  v_task_id constant uuid := p ->> 'id';
  v_step constant integer := p ->> 'begin';
  v_tokens bigint := p ->> 'tokens';
  t acta.tasks;
  v_left record;
  v_messages jsonb;
  v_verdict text := 'done';
  v_has_open boolean;
begin
  -- Never waits for a tree, since this transaction writes for others too.
  if not pg_try_advisory_xact_lock(hashtext('acta task'), uuid_hash((p ->> 'root_id')::uuid)) then
    return '{"verdict": "busy"}';
  end if;
  select * into t from acta.tasks where tenant_id = v_tenant_id and task_id = v_task_id for update;
  if not found or not t.leased or t.attempts <> (p ->> 'attempt')::integer then
    return '{"verdict": "lost"}';
  end if;
  select coalesce(jsonb_agg(jsonb_build_object('n', n, 'author_id', author_id, 'text', text) order by n), '[]') into v_messages
  from acta.task_messages where tenant_id = v_tenant_id and task_id = v_task_id and n > (p ->> 'heard')::integer;
  if p ? 'result' or p #> '{park,subtasks}' is not null then
    v_has_open := exists (select from acta.tasks where tenant_id = v_tenant_id and parent_id = v_task_id and finished_at is null);
  end if;
  v_left := acta.task_budget(t);

  if (v_step is not null or v_tokens is not null) and (t.paused or v_messages <> '[]') then
    v_verdict := 'interrupted';
  elsif p ? 'result' and v_has_open then
    v_verdict := 'open_subtasks';
    v_tokens := null;
  elsif v_step is not null and v_left.tokens <= 0 then
    v_verdict := 'token_budget_exceeded';
  elsif v_step is not null and v_left.deadline <= clock_timestamp() then
    v_verdict := 'time_budget_exceeded';
  elsif v_step > coalesce((select own_steps from acta.task_usage where tenant_id = v_tenant_id and task_id = v_task_id), 0) then
    -- Counted before the model is asked, so that siblings cannot overspend together.
    if v_left.steps <= 0 then
      v_verdict := 'step_budget_exceeded';
    else
      insert into acta.task_usage as used (tenant_id, task_id, steps, own_steps)
      select v_tenant_id, id, 1, case when id = v_task_id then v_step else 0 end from unnest(t.path) id
      on conflict (tenant_id, task_id) do update set steps = used.steps + 1, own_steps = greatest(used.own_steps, excluded.own_steps);
      v_left.steps := v_left.steps - 1;
    end if;
  end if;
  if v_tokens > 0 then
    insert into acta.task_usage as used (tenant_id, task_id, tokens) select v_tenant_id, id, v_tokens from unnest(t.path) id
    on conflict (tenant_id, task_id) do update set tokens = used.tokens + v_tokens;
  end if;

  if v_verdict = 'done' and p ? 'result' then
    perform acta.close_task(t, 'completed', p -> 'result', null);
  elsif v_verdict = 'done' and p ? 'park' then
    update acta.tasks
    set leased = false, awaited_execution = (p #>> '{park,execution_id}')::uuid, awaits_subtasks = coalesce(v_has_open, false),
      status = case when p -> 'park' = '{}' then 'pending' else status end,
      due_at = case
        when (v_has_open and v_messages = '[]') or p -> 'park' ? 'execution_id' then v_left.deadline
        else least(v_left.deadline, now() + coalesce((p #>> '{park,ms}')::double precision, 0) * interval '1 ms') end
    where tenant_id = v_tenant_id and task_id = v_task_id;
    perform acta.announce_task(v_tenant_id, 'agent ' || t.assignee_id);
  elsif v_verdict = 'done' and p ? 'turns' then
    insert into acta.task_turns
    select v_tenant_id, v_task_id, (p ->> 'after')::integer + n, turn from jsonb_array_elements(p -> 'turns') with ordinality added (turn, n);
    -- Only deaths with no progress between them use up a task's attempts.
    if t.lapses > 0 then
      update acta.tasks set lapses = 0 where tenant_id = v_tenant_id and task_id = v_task_id;
    end if;
  end if;

  return (
    select jsonb_build_object(
      'verdict', v_verdict, 'paused', t.paused, 'messages', v_messages,
      'left', jsonb_build_object(
        'steps', v_left.steps, 'tokens', v_left.tokens, 'depth', v_left.depth,
        'seconds', date_part('epoch', v_left.deadline - clock_timestamp())),
      'agent', jsonb_build_object(
        'model', model, 'large_model', large_model, 'system_prompt', system_prompt, 'actions', actions, 'tools', tools,
        'claims', claims, 'rate_limit', rate_limit, 'backlog_limit', backlog_limit))
    from acta.agents join acta.tenants using (tenant_id) where tenant_id = v_tenant_id and agent_id = t.assignee_id);
end
$$;
