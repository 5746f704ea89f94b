-- What a previewed execution did, read before it is rolled back.
create or replace function acta.describe_preview(e acta.execution_queue, p_result acta.performance) returns jsonb
language plpgsql as $$
declare
  v_transition constant acta.state_transitions := p_result.transition;
begin
  return jsonb_build_object(
    'step_rows', coalesce(p_result.step_rows, '{}'),
    'state_key', coalesce(v_transition.state_key, e.state_key),
    'before', p_result.state_before,
    'after', coalesce(p_result.state_before || v_transition.patch, v_transition.patch, p_result.state_before),
    'messages', (
      select coalesce(jsonb_agg(jsonb_build_object(
        'kind', 'follow_up', 'action', action, 'input', input, 'run_at', acta.iso_time(run_at)) order by seq), '[]')
      from acta.execution_queue where unchecked and parent_id = e.execution_id) || (
      select coalesce(jsonb_agg(jsonb_build_object(
        'kind', 'message', 'destination', destination, 'payload', payload,
        'on_reply', handlers -> 'on_reply', 'on_failure', handlers -> 'on_failure') order by message_id), '[]')
      from acta.outbox where tenant_id = e.tenant_id and execution_id = e.execution_id));
end
$$;
