-- The patch that puts back the fields that an execution set. A field that had no value becomes null, and the step of
-- a state that it created becomes rolled_back. If any has changed since, there is no safe value, so this refuses.
create or replace function acta.undo_patch(p_tenant_id text, p_state_key text, p_execution_id uuid, p_data jsonb)
returns jsonb
language plpgsql set enable_seqscan = off set jit = off as $$
declare
  v_unused text := set_config('acta.tenant_id', p_tenant_id, true);
  v_undone acta.state_transitions;
  v_changed text;
begin
  select * into strict v_undone from acta.state_transitions
  where tenant_id = p_tenant_id and state_key = p_state_key and execution_id = p_execution_id
  order by version desc limit 1;
  select string_agg(key, ', ') into v_changed from jsonb_each(v_undone.patch) where p_data -> key is distinct from value;
  if v_changed is not null then
    raise sqlstate 'AC001' using detail = 'state_moved', message = format(
      'State %s has changed since, in %s. Roll back the later executions first.', p_state_key, v_changed);
  end if;

  return (
    select coalesce(jsonb_object_agg(key, coalesce(
      (select patch -> key from acta.state_transitions
       where tenant_id = p_tenant_id and state_key = p_state_key and version < v_undone.version and patch ? key
       order by version desc limit 1),
      case when key = 'step' and v_undone.version = 1 then '"rolled_back"'::jsonb else 'null' end)), '{}')
    from jsonb_object_keys(v_undone.patch) key);
end
$$;
