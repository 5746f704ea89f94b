-- Queues messages that no execution sent. The arrays run in step, and a null trace starts a new one.
create or replace function acta.queue_messages(
  p_tenant_ids text[], p_destinations text[], p_trace_ids uuid[], p_payloads jsonb[]) returns void
language plpgsql as $$
begin
  with given as materialized (
    select *, (acta.new_execution_ids(clock_timestamp(), 1))[1] as message_id
    from unnest(p_tenant_ids, p_destinations, p_trace_ids, p_payloads) item (tenant_id, destination, trace_id, payload)
  ), recorded as (
    insert into acta.outbox (tenant_id, message_id, destination, trace_id, payload, created_at)
    select tenant_id, message_id, destination, coalesce(trace_id, message_id), payload, clock_timestamp() from given
    returning tenant_id, message_id, destination, created_at, octet_length(payload::text)
  )
  insert into acta.outbox_queue (tenant_id, message_id, destination, due_at, bytes) select * from recorded;
  if found then
    notify acta_outbox;
  end if;
end
$$;
