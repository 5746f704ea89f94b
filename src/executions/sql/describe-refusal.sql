create or replace function acta.describe_refusal(p_precondition text, p_message text) returns jsonb
language sql stable as $$
  select jsonb_build_object(
    'code', 'precondition_failed',
    'message', coalesce(p_message, 'Precondition ' || p_precondition || ' does not hold.'),
    'precondition', p_precondition)
$$;
