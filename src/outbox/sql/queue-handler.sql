-- Queues a delivered message's onReply, or a dead one's onFailure, unless that was done before. As a follow-up does,
-- it takes its key, claims and depth from the execution that sent the message.
create or replace function acta.queue_handler(p_tenant_id text, p_message_id uuid) returns void
language plpgsql as $$
declare
  m acta.outbox;
  v_kind text;
  v_run jsonb;
begin
  select * into strict m from acta.outbox where tenant_id = p_tenant_id and message_id = p_message_id;
  v_kind := case m.status when 'delivered' then 'on_reply' else 'on_failure' end;
  if m.handlers ->> v_kind is null or m.handled ? v_kind then
    return;
  end if;
  begin
    v_run := jsonb_build_object('execution_id', acta.queue_unchecked(
      m.tenant_id, m.caller_id, null, null, m.handlers ->> v_kind,
      (m.handlers -> 'context') || jsonb_build_object('message_id', m.message_id, 'reply', m.reply, 'error', m.history #> '{-1,error}'),
      'outbox', m.execution_id, null, 0, null));
  -- The action has been removed, say. That must not keep this message, or the others of its batch, from ending.
  exception when undefined_object or invalid_parameter_value then
    v_run := jsonb_build_object('error', sqlerrm);
  end;
  update acta.outbox set handled = coalesce(handled, '{}') || jsonb_build_object(v_kind, v_run)
  where tenant_id = p_tenant_id and message_id = p_message_id;
end
$$;
