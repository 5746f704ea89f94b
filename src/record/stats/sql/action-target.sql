-- What kind of change a version of an action makes, and how soon it should finish.
create or replace function acta.action_target(p_action_id integer, out name text, out kind text, out target_ms integer)
language sql stable as $$
  select name, kind,
    coalesce((contract ->> 'target_ms')::integer, case kind when 'read' then 50 when 'delete' then 200 else 100 end)
  from acta.actions, coalesce(contract ->> 'kind', case when read_only then 'read' else 'update' end) kind
  where action_id = p_action_id
$$;

grant execute on function acta.action_target to :"tenant_role";
