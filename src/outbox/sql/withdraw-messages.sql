-- Ends the pending messages of an execution that is being rolled back, and keeps its dead letters from being sent again.
-- A rollback is serializable, so it starts over if a message changes meanwhile.
create or replace function acta.withdraw_messages(p_tenant_id text, p_execution_id uuid) returns void
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  v_id uuid;
  v_attempts integer;
begin
  for v_id in
    select message_id from acta.outbox
    where tenant_id = p_tenant_id and execution_id = p_execution_id and status in ('pending', 'dead')
  loop
    delete from acta.outbox_queue where tenant_id = p_tenant_id and message_id = v_id returning attempts into v_attempts;
    update acta.outbox set status = 'withdrawn', finished_at = clock_timestamp(), attempts = coalesce(v_attempts, attempts)
    where tenant_id = p_tenant_id and message_id = v_id;
  end loop;
end
$$;
