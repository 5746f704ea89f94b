-- The verdict is done, finished or too_many.
create or replace function acta.add_task_message(
  p_tenant_id text, p_task_id uuid, p_author_id text, p_text text, p_most integer,
  out verdict text, out n integer, out created_at timestamptz)
language plpgsql as $$
declare
  t constant acta.tasks := acta.lock_task_tree(p_tenant_id, p_task_id);
begin
  select coalesce(max(m.n), 0) + 1 into n from acta.task_messages m where m.tenant_id = p_tenant_id and m.task_id = p_task_id;
  verdict := case when t.finished_at is not null then 'finished' when n > p_most then 'too_many' else 'done' end;
  if verdict = 'done' then
    created_at := clock_timestamp();
    insert into acta.task_messages (tenant_id, task_id, n, author_id, text, created_at)
    values (p_tenant_id, p_task_id, n, p_author_id, p_text, created_at);
    perform acta.require_flush();
  end if;
end
$$;
