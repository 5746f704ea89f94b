-- Gives a dead letter a new round of attempts. Returns queued, compensated if onFailure stands in the way, or not_dead.
create or replace function acta.resend_message(p_tenant_id text, p_message_id uuid, p_force boolean) returns text
language plpgsql as $$
declare
  m acta.outbox;
begin
  select * into m from acta.outbox where tenant_id = p_tenant_id and message_id = p_message_id and status = 'dead' for update;
  if not found then
    return 'not_dead';
  elsif m.handled #> '{on_failure,execution_id}' is not null and not p_force then
    return 'compensated';
  end if;
  update acta.outbox set status = 'pending', finished_at = null where tenant_id = p_tenant_id and message_id = p_message_id;
  insert into acta.outbox_queue (tenant_id, message_id, destination, due_at, attempts, earlier_attempts, bytes)
  values (p_tenant_id, p_message_id, m.destination, now(), m.attempts, m.attempts, octet_length(m.payload::text));
  perform acta.require_flush();
  notify acta_outbox;
  return 'queued';
end
$$;
