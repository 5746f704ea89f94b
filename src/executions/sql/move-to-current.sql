-- Makes pending executions run their action's current version. Their input was checked, and their keys worked out,
-- by the version that accepted them, so it refuses unless those rules are the same. An approval is bound to its
-- version, so those executions are left.
create or replace function acta.move_to_current(p_action text, out moved integer, out left_for_approval integer)
language plpgsql as $$
declare
  v_differs record;
begin
  -- Holds off claims, which would lose their place in a row that moved.
  lock table acta.pauses in exclusive mode;
  select was.name, was.version into v_differs
  from acta.actions was join acta.current_actions head using (name) join acta.actions latest on latest.action_id = head.action_id
  where not acta.can_replace(latest, was) and was.action_id in (
    select action_id from acta.execution_queue where action = coalesce(p_action, action) and approval is null and undoes is null);
  if found then
    raise exception 'Version % of % has unfinished executions, and the current version has another input schema, state key or order key, or has lost its rollback. Deploy a version that changes only the SQL.',
      v_differs.version, v_differs.name;
  end if;

  -- A rollback must match the effect that it undoes, so only a version deployed during this pause takes over those
  -- of the version before it.
  insert into acta.rollback_versions
  select was.action_id, latest.action_id
  from acta.current_actions head join acta.actions latest using (action_id)
    join acta.actions was on was.name = latest.name and was.version < latest.version,
    lateral (select min(paused_at) from acta.pauses where action in ('*', head.name)) pause (began),
    lateral (select max(action_id) from acta.actions where name = head.name and created_at < pause.began) prior (action_id)
  where head.name = coalesce(p_action, head.name) and latest.created_at > pause.began
    and prior.action_id in (was.action_id, (select replacement_id from acta.rollback_versions where action_id = was.action_id))
    and acta.can_replace(latest, was) and latest.output_schema::jsonb is not distinct from was.output_schema::jsonb
  on conflict (action_id) do update set replacement_id = excluded.replacement_id;

  update acta.execution_queue queue set action_id = latest.action_id, action_version = latest.version
  from acta.current_actions head join acta.actions latest using (action_id)
  where head.name = queue.action and head.name = coalesce(p_action, head.name)
    and queue.action_id <> latest.action_id and queue.status = 'pending' and approval is null
    and (undoes is null or (queue.action_id, latest.action_id) in (select * from acta.rollback_versions));
  get diagnostics moved = row_count;

  select count(*) into left_for_approval from acta.execution_queue queue join acta.current_actions head on head.name = queue.action
  where head.name = coalesce(p_action, head.name) and queue.action_id <> head.action_id and approval is not null;
end
$$;
