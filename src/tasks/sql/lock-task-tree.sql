-- Takes the turn of a task's whole tree, and returns the task as it then stands. Submitting an execution takes the same
-- lock, shared. Needs READ COMMITTED: the statements after it must see what its last holder committed.
create or replace function acta.lock_task_tree(p_tenant_id text, p_task_id uuid) returns acta.tasks
language plpgsql as $$
declare
  t acta.tasks;
begin
  perform pg_advisory_xact_lock(hashtext('acta task'), uuid_hash(root_id))
  from acta.tasks where tenant_id = p_tenant_id and task_id = p_task_id;
  select * into t from acta.tasks where tenant_id = p_tenant_id and task_id = p_task_id for update;
  return t;
end
$$;
