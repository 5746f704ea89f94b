-- Returns tasks whose leases have ended to their assignees, and fails one that has no attempt left.
-- Gives the milliseconds until the next lease ends.
create or replace function acta.expire_tasks() returns double precision
language plpgsql as $$
declare
  t acta.tasks;
begin
  for t in
    update acta.tasks set status = 'pending', leased = false, lapses = lapses + 1
    where ctid = any (array(
      select ctid from acta.tasks where leased and due_at <= now() and lapses + 1 < max_attempts
      limit 1000 for update skip locked))
    returning *
  loop
    perform acta.announce_task(t.tenant_id, 'agent ' || t.assignee_id);
  end loop;

  for t in select * from acta.tasks where leased and due_at <= now() and lapses + 1 >= max_attempts limit 20 loop
    -- Never waits for a tree, since it holds rows of others.
    continue when not pg_try_advisory_xact_lock(hashtext('acta task'), uuid_hash(t.root_id));
    t := acta.lock_task_tree(t.tenant_id, t.task_id);
    continue when not t.leased or t.due_at > now();
    perform acta.close_task(t, 'failed', null, jsonb_build_object(
      'code', 'attempts_exhausted', 'message', format('Its lease expired on each of %s attempts.', t.max_attempts)));
  end loop;
  return (select extract(epoch from min(due_at) - clock_timestamp()) * 1000 from acta.tasks where leased);
end
$$;
