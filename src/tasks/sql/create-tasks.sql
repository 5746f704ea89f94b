-- Answers for each of an array of tasks, by its place. Keys are locked in one order, so that two callers cannot deadlock.
create or replace function acta.create_tasks(p_tasks jsonb, p_limits jsonb)
returns table (place bigint, verdict text, task acta.tasks)
language plpgsql set enable_seqscan = off set jit = off as $$
declare
  v_given jsonb;
  v_id uuid;
begin
  for v_given, place in
    select * from jsonb_array_elements(p_tasks) with ordinality item (given, n) order by hashtext(given ->> 'key_hash'), n
  loop
    select * into v_id, verdict from acta.create_task(v_given, p_limits);
    task := (select t from acta.tasks t where tenant_id = v_given ->> 'tenant_id' and task_id = v_id);
    return next;
  end loop;
end
$$;
