-- Queues a call that did not come through the API. It stays out of every lane and claim until a worker has checked
-- its input, so this takes no lock, and is safe in any transaction at any isolation level.
create or replace function acta.queue_unchecked(
  p_tenant_id text, p_caller_id text, p_key_id text, p_claims jsonb, p_action text, p_input jsonb,
  p_origin text, p_parent_id uuid, p_run_at timestamptz, p_priority integer, p_idempotency_key text) returns uuid
language plpgsql as $$
declare
  v_now constant timestamptz := clock_timestamp();
  v_id constant uuid := (acta.new_execution_ids(v_now, 1))[1];
begin
  if jsonb_typeof(p_input) is distinct from 'object' then
    raise invalid_parameter_value using message = format('The input of %s must be a JSON object.', p_action);
  elsif octet_length(p_input::text) > 4 * 1024 * 1024 then
    raise invalid_parameter_value using message = format('The input of %s is over the limit of 4 MiB.', p_action);
  elsif p_input @? 'strict $.**{65}' then
    raise invalid_parameter_value using message = format('The input of %s nests more than 64 levels deep.', p_action);
  elsif p_priority not between -100 and 100 then
    raise invalid_parameter_value using message = 'A priority is from -100 to 100.';
  elsif p_run_at not between '1000-01-01' and '9999-12-31' then
    raise invalid_parameter_value using message = 'run_at must be between the years 1000 and 9999.';
  end if;

  insert into acta.execution_queue (
    tenant_id, execution_id, trace_id, seq, created_at, caller_id, key_id, claims, action, action_id, action_version,
    input, origin, parent_id, run_at, priority, idempotency_key, status, attempts, blocked, unchecked)
  select
    p_tenant_id, v_id, v_id, nextval('acta.execution_seq'), v_now, p_caller_id, p_key_id, p_claims, p_action, action_id,
    version, p_input, p_origin, p_parent_id, p_run_at, coalesce(p_priority, 0), p_idempotency_key, 'pending', 0, true, true
  from acta.current_actions head join acta.actions using (action_id)
  where head.name = p_action and removed_at is null;
  if not found then
    raise undefined_object using message = format('There is no action "%s".', p_action);
  end if;
  notify action_queue;
  return v_id;
end
$$;
