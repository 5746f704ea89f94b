-- Starts a conversation for the calling agent. No policy lets an agent do so, since that would skip the quota.
create or replace function acta.start_conversation(
  p_project_id uuid, p_context jsonb, p_ttl_seconds integer, p_idempotency_key text, p_policy_ids uuid[], p_per_hour integer,
  out outcome text, out id uuid, out wait double precision)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  v_tenant_id constant text := current_setting('acta.tenant_id');
  v_agent_id constant text := current_setting('acta.agent_id');
  v_subject constant text := 'conversations of ' || v_agent_id;
  v_hash constant bytea := sha256(convert_to(jsonb_build_array(p_project_id, p_context, p_ttl_seconds)::text, 'UTF8'));
  v_first acta.conversations;
begin
  perform acta.require_flush();
  if p_project_id is not null and not exists (select from acta.my_projects where project_id = p_project_id) then
    outcome := 'not_member';
    return;
  end if;

  perform pg_advisory_xact_lock(hashtextextended(v_tenant_id || ' ' || v_subject, 0));
  select * into v_first from acta.conversations
  where tenant_id = v_tenant_id and agent_id = v_agent_id and idempotency_key = p_idempotency_key for update;
  if v_first.expires_at > clock_timestamp() then
    outcome := case when v_first.sent_hash = v_hash then 'replayed' else 'mismatch' end;
    id := v_first.conversation_id;
    return;
  elsif found then
    delete from acta.agent_states where tenant_id = v_tenant_id and state_key = v_first.state_key and kind = 'conversation';
  end if;

  wait := acta.spend_rate(v_tenant_id, jsonb_build_array(jsonb_build_object('subject', v_subject, 'max', p_per_hour, 'seconds', 3600)));
  if wait is not null then
    outcome := 'over_quota';
    return;
  end if;

  outcome := 'started';
  id := (acta.new_execution_ids(clock_timestamp(), 1))[1];
  insert into acta.agent_states
  values (v_tenant_id, id::text, 1, p_context, sha256(convert_to(p_context::text, 'UTF8')), now(), now(), 'conversation');
  insert into acta.conversations (
    tenant_id, conversation_id, agent_id, project_id, policy_ids, ttl_seconds, idempotency_key, sent_hash, expires_at)
  values (v_tenant_id, id, v_agent_id, p_project_id, p_policy_ids, p_ttl_seconds, p_idempotency_key, v_hash,
    clock_timestamp() + make_interval(secs => p_ttl_seconds));
end
$$;

grant execute on function acta.start_conversation to :"tenant_role";
