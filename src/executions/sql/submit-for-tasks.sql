-- Submits executions that each name a task. Ending a task takes its tree's lock exclusively, so it either sees these
-- executions or is seen here. A replay is answered even after its task has ended.
create or replace function acta.submit_for_tasks(p_items jsonb, p_gates jsonb, p_together text, p_may_accept boolean)
returns setof acta.submitted
language plpgsql as $$
declare
  v_answers acta.submitted[];
  v_all_open boolean;
begin
  perform pg_advisory_xact_lock_shared(hashtext('acta task'), tree)
  from (
    select distinct uuid_hash(root_id) as tree
    from jsonb_to_recordset(p_items) item (tenant_id text, task_id uuid) join acta.tasks using (tenant_id, task_id)
    order by 1) trees;

  if p_together is null then
    v_answers := array(select answer from acta.submit(p_items, p_gates) answer);
  else
    v_answers := array(select answer from acta.submit_together(p_items, p_gates, p_together, p_may_accept) answer);
    p_may_accept := p_may_accept and not exists (select from unnest(v_answers) where verdict <> 'accepted');
  end if;

  with linked as (
    insert into acta.task_executions
    select item ->> 'tenant_id', (item ->> 'task_id')::uuid, (v_answers[n]).execution_id
    from jsonb_array_elements(p_items) with ordinality items (item, n)
    where p_may_accept and (v_answers[n]).verdict = 'accepted'
    returning tenant_id, task_id
  )
  select bool_and(finished_at is null) into v_all_open from linked join acta.tasks using (tenant_id, task_id);
  if not v_all_open then
    raise sqlstate 'AC990' using message = 'The task has finished.';
  end if;
  return query select * from unnest(v_answers);
end
$$;
