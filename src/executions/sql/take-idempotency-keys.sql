-- Gives a request's keys to its new execution, or finds the execution that holds them. The caller holds their locks.
-- Given no execution, it only looks, and the verdict is null if the keys are free.
create or replace function acta.take_idempotency_keys(
  p_gate jsonb, inout execution_id uuid, out verdict text)
language plpgsql as $$
declare
  v_tenant_id constant text := p_gate ->> 'tenant_id';
  v_sent_hash constant bytea := p_gate ->> 'sent_hash';
  v_input_hash constant bytea := p_gate ->> 'input_hash';
  v_header bytea := p_gate ->> 'header';
  v_derived bytea := p_gate ->> 'derived';
  v_held acta.idempotency_keys;
begin
  if v_header is not null then
    select * into v_held from acta.idempotency_keys where tenant_id = v_tenant_id and key_hash = v_header;
  end if;
  if v_held.execution_id is not null then
    v_header := null;
  elsif v_derived is not null then
    -- A derived key is free again once its execution has failed, or was cancelled or rolled back.
    select * into v_held from acta.idempotency_keys held
    where tenant_id = v_tenant_id and key_hash = v_derived and coalesce((
      select status = 'success' and (acta.latest_rollback(held.tenant_id, held.execution_id)).status is distinct from 'success'
      from acta.execution_log log
      where log.tenant_id = held.tenant_id and log.execution_id = held.execution_id), true);
  end if;

  if v_held.execution_id is null and execution_id is null then
    return;
  elsif v_held.execution_id is null then
    verdict := 'accepted';
  elsif v_held.sent_hash = v_sent_hash or v_held.input_hash = v_input_hash then
    verdict := 'replayed';
    execution_id := v_held.execution_id;
    v_derived := null;
  else
    verdict := 'mismatch';
    return;
  end if;

  insert into acta.idempotency_keys
  select v_tenant_id, hash, v_sent_hash, v_input_hash, take_idempotency_keys.execution_id
  from unnest(array[v_header, v_derived]) hash where hash is not null
  on conflict (tenant_id, key_hash) do update
  set sent_hash = excluded.sent_hash, input_hash = excluded.input_hash, execution_id = excluded.execution_id;
end
$$;
