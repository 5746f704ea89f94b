-- Makes pending executions run their action's current version. Their input was checked, and their keys worked out,
-- by the version that accepted them, so it refuses unless those rules are the same.
create or replace function acta.move_to_current(p_action text) returns integer
language plpgsql as $$
declare
  v_differs record;
  v_moved integer;
begin
  -- Holds off claims, which would lose their place in a row that moved.
  perform pg_advisory_xact_lock(hashtext('acta pause'), 0);
  select was.name, was.version into v_differs
  from acta.actions was join acta.current_actions head using (name) join acta.actions latest on latest.action_id = head.action_id
  where was.action_id in (select action_id from acta.execution_queue where action = coalesce(p_action, action))
    and (was.input_schema::jsonb, was.contract::jsonb #> '{state,key}', was.contract::jsonb -> 'order_key') is distinct from
      (latest.input_schema::jsonb, latest.contract::jsonb #> '{state,key}', latest.contract::jsonb -> 'order_key');
  if found then
    raise exception 'Version % of % has unfinished executions, and another input schema, state key or order key than the current version. Deploy a version that changes only the SQL.',
      v_differs.version, v_differs.name;
  end if;

  update acta.execution_queue queue set action_id = latest.action_id, action_version = latest.version
  from acta.current_actions head join acta.actions latest using (action_id)
  where head.name = queue.action and head.name = coalesce(p_action, head.name)
    and queue.action_id <> latest.action_id and queue.status = 'pending'
    -- An approval is bound to its version, and a rollback to the version that it undoes.
    and approval is null and undoes is null;
  get diagnostics v_moved = row_count;
  return v_moved;
end
$$;
