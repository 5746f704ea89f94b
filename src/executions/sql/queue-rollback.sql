-- Queues the rollback of a successful execution: the same version, input and caller, in the same lane. The verdict is
-- accepted, replayed, or null if the action has no rollback or retention has just deleted the execution.
create or replace function acta.queue_rollback(
  p_tenant_id text, p_undone_id uuid, p_key_id text, out execution_id uuid, out verdict text)
language plpgsql as $$
declare
  v_undone acta.execution_log;
  v_version acta.actions;
  v_kind text;
  v_now timestamptz;
begin
  select * into v_undone from acta.execution_log log
  where tenant_id = p_tenant_id and log.execution_id = p_undone_id and status = 'success' and undoes is null;
  select * into v_version from acta.actions where action_id = coalesce(
    (select replacement_id from acta.rollback_versions where action_id = v_undone.action_id), v_undone.action_id);
  v_kind := v_version.contract ->> 'rollback';
  if v_kind is null then
    return;
  end if;

  perform pg_advisory_xact_lock(hashtext('acta rollback'), uuid_hash(p_undone_id));
  v_now := clock_timestamp();
  select * into execution_id, verdict from acta.take_idempotency_keys(
    jsonb_build_object('tenant_id', p_tenant_id, 'derived', acta.rollback_key(p_undone_id), 'sent_hash', '', 'input_hash', ''),
    (acta.new_execution_ids(v_now, 1))[1]);
  if verdict <> 'accepted' then
    return;
  end if;

  insert into acta.execution_queue (
    tenant_id, execution_id, trace_id, seq, created_at, caller_id, key_id, claims, action, action_id, action_version,
    input, state_key, order_key, priority, depth, saga_id, origin, parent_id, undoes, status, attempts, ready_at)
  values (
    p_tenant_id, execution_id, v_undone.trace_id, nextval('acta.execution_seq'), v_now, v_undone.caller_id, p_key_id,
    v_undone.claims, v_undone.action, v_version.action_id, v_version.version, v_undone.input, v_undone.state_key,
    v_undone.order_key, v_undone.priority, v_undone.depth, v_undone.saga_id, 'rollback', p_undone_id,
    jsonb_build_object('output', v_undone.output) || case when v_kind = 'restores state' and v_undone.state_version is not null
      then '{"restores_state": true}'::jsonb else '{}' end,
    'pending', 0, v_now);
  perform acta.require_flush();
  notify action_queue;
end
$$;
