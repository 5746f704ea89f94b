-- Writes a message in the running action's transaction, and returns its id. It reads no table, so it adds no conflict
-- between serializable transactions.
create or replace function acta.send(p_destination text, p_payload jsonb, p_handlers jsonb default null) returns uuid
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  v_execution_id constant uuid := nullif(current_setting('acta.execution_id', true), '');
  v_tenant_id constant text := current_setting('app.tenant_id', true);
  v_bytes constant integer := coalesce(octet_length(p_payload::text), 0);
  v_now constant timestamptz := clock_timestamp();
  v_id constant uuid := (acta.new_execution_ids(v_now, 1))[1];
begin
  if v_execution_id is null then
    raise invalid_parameter_value using message = 'Only an action can send a message.';
  elsif greatest(v_bytes, octet_length(p_handlers::text)) > 1024 * 1024 then
    raise invalid_parameter_value using message = format(
      'The payload or context of a message to %s is over the limit of 1 MiB.', p_destination);
  end if;
  insert into acta.outbox (tenant_id, message_id, destination, execution_id, caller_id, trace_id, payload, handlers, created_at)
  values (
    v_tenant_id, v_id, p_destination, v_execution_id, current_setting('app.agent_id'),
    coalesce(nullif(current_setting('acta.trace_id', true), '')::uuid, v_execution_id), coalesce(p_payload, 'null'),
    p_handlers, v_now);
  insert into acta.outbox_queue (tenant_id, message_id, destination, due_at, bytes)
  values (v_tenant_id, v_id, p_destination, v_now, v_bytes);
  notify acta_outbox;
  return v_id;
end
$$;

grant execute on function acta.send to :"action_role";
