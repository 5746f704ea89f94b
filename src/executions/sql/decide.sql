-- Approves or rejects an execution. The row's lock lets one decision through. Answers decided, own or not_awaiting.
create or replace function acta.decide(
  p_tenant_id text, p_execution_id uuid, p_agent_id text, p_key_id text, p_decision text, p_note text)
returns text
language plpgsql as $$
declare
  e acta.execution_queue;
begin
  select * into e from acta.execution_queue
  where tenant_id = p_tenant_id and execution_id = p_execution_id
    and status = 'awaiting_approval' and ready_at > clock_timestamp()
  for update;
  if not found then
    return 'not_awaiting';
  end if;
  -- An admin who retries another agent's execution asks for it too.
  if p_agent_id in (e.caller_id, (select agent_id from acta.api_keys where tenant_id = p_tenant_id and key_id = e.key_id)) then
    return 'own';
  end if;

  e.approval := e.approval || jsonb_build_object(
    'decision', p_decision, 'decided_by', p_agent_id, 'decided_at', acta.iso_time(clock_timestamp()), 'note', p_note);
  perform acta.append_events(jsonb_build_array(jsonb_build_object(
    'tenant_id', p_tenant_id, 'type', 'approval', 'agent_id', p_agent_id, 'key_id', p_key_id, 'trace_id', e.trace_id,
    'execution_id', p_execution_id, 'action', e.action, 'data', jsonb_build_object('decision', p_decision),
    'operation', case p_decision when 'approved' then 'approve_execution' else 'reject_execution' end)));
  if p_decision = 'approved' then
    update acta.execution_queue set status = 'pending', approval = e.approval, ready_at = greatest(run_at, now())
    where tenant_id = p_tenant_id and execution_id = p_execution_id;
    notify action_queue;
  else
    delete from acta.execution_queue where tenant_id = p_tenant_id and execution_id = p_execution_id;
    perform acta.finish_cancelled(array[e], 'approval_rejected', concat('Rejected by ', p_agent_id, coalesce(': ' || p_note, '.')));
  end if;
  return 'decided';
end
$$;
