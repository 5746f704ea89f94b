-- Deletes those of an archive's records that may still go, and returns how many. An execution and its idempotency keys
-- go in one transaction. Needs READ COMMITTED, to see the keys that the locks' last holders committed.
create or replace function acta.delete_archived(p_tenant_id text, p_kind text, p_archive_id uuid, p_ids uuid[]) returns integer
language plpgsql
set plan_cache_mode = force_custom_plan set enable_seqscan = off set jit = off
-- Shorter than deadlock_timeout's default, so that this gives way before a call could be made to.
set lock_timeout = '200ms'
as $$
declare
  v_ids uuid[];
  v_count integer;
begin
  if not exists (
    select from acta.blobs where tenant_id = p_tenant_id and blob_id = p_archive_id and kind = 'archive' and status = 'ready'
  ) then
    -- The operator has discarded it already. The next pass archives these records again.
    return 0;
  end if;
  v_ids := acta.expired_ids(p_tenant_id, p_kind, p_ids);
  -- One look-up for each id. Given them all, a plan for a tenant that the statistics lack reads all of its rows.
  case p_kind
  when 'execution' then
    delete from acta.execution_log where ctid = any (array(
      select (select ctid from acta.execution_log where tenant_id = p_tenant_id and execution_id = id) from unnest(v_ids) id));
  when 'event' then
    delete from acta.events where ctid = any (array(
      select (select ctid from acta.events where tenant_id = p_tenant_id and event_id = id) from unnest(v_ids) id));
  when 'message' then
    delete from acta.outbox where ctid = any (array(
      select (select ctid from acta.outbox where tenant_id = p_tenant_id and message_id = id) from unnest(v_ids) id));
  end case;
  get diagnostics v_count = row_count;

  if p_kind = 'execution' then
    -- A repeat that matches a derived key gives its own header's key to the same execution, under the derived key's
    -- lock. These are taken last, so that calls wait for as little as can be.
    perform acta.lock_keys(array(
      select hashtextextended('\x' || encode(key_hash, 'hex'), 0) from acta.idempotency_keys
      where execution_id = any (v_ids)), '[]');
    delete from acta.idempotency_keys where execution_id = any (v_ids);
  end if;
  return v_count;
end
$$;
