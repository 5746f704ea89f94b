-- Gives a request's keys to its new execution, or finds the execution that holds them. The caller holds their locks.
-- Given no execution, it only looks, and the verdict is null if the keys are free.
create or replace function acta.take_idempotency_keys(
  p_tenant_id text, p_input_hash bytea, p_header bytea, p_derived bytea,
  inout execution_id uuid, out verdict text)
language plpgsql as $$
declare
  v_held acta.idempotency_keys;
begin
  if p_header is not null then
    select * into v_held from acta.idempotency_keys where tenant_id = p_tenant_id and key_hash = p_header;
  end if;
  if v_held.execution_id is not null then
    p_header := null;
  elsif p_derived is not null then
    -- A derived key is free again once its execution has failed or was cancelled.
    select * into v_held from acta.idempotency_keys held
    where tenant_id = p_tenant_id and key_hash = p_derived and coalesce((
      select status = 'success' from acta.execution_log log
      where log.tenant_id = held.tenant_id and log.execution_id = held.execution_id), true);
  end if;

  if v_held.execution_id is null and execution_id is null then
    return;
  elsif v_held.execution_id is null then
    verdict := 'accepted';
  elsif v_held.input_hash = p_input_hash then
    verdict := 'replayed';
    execution_id := v_held.execution_id;
    p_derived := null;
  else
    verdict := 'mismatch';
    return;
  end if;

  insert into acta.idempotency_keys
  select p_tenant_id, hash, p_input_hash, take_idempotency_keys.execution_id
  from unnest(array[p_header, p_derived]) hash where hash is not null
  on conflict (tenant_id, key_hash) do update set input_hash = excluded.input_hash, execution_id = excluded.execution_id;
end
$$;
