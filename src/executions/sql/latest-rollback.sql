-- All null if the execution has had none.
create or replace function acta.latest_rollback(p_tenant_id text, p_undone_id uuid, out execution_id uuid, out status text)
language plpgsql set enable_seqscan = off set jit = off as $$
begin
  select rollback.execution_id, rollback.status into execution_id, status
  from acta.idempotency_keys held join acta.action_executions rollback using (tenant_id, execution_id)
  where held.tenant_id = p_tenant_id and key_hash = acta.rollback_key(p_undone_id);
end
$$;
