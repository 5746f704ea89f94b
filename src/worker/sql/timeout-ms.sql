-- How long an execution may run alone. An atomic batch gets its items' timeouts together, up to the longest allowed.
create or replace function acta.timeout_ms(p_action_id integer, p_batch_id uuid) returns integer
language plpgsql stable as $$
begin
  if p_batch_id is null then
    -- A missing version fails at once.
    return coalesce((select timeout_ms from acta.actions where action_id = p_action_id), 1000);
  end if;
  return (select least(sum(acta.timeout_ms(action_id, null)), 300000) from acta.execution_queue where batch_id = p_batch_id);
end
$$;
