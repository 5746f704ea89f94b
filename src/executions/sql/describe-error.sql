-- The one map from SQLSTATE to an execution's error. An error's DETAIL is left out: it quotes rows that the caller
-- may have no right to see.
create or replace function acta.describe_error(p_state text, p_message text, p_detail text, p_constraint text)
returns jsonb
language sql stable as $$
  -- AC004 carries an error that was described already.
  select case when p_state = 'AC004' then p_detail::jsonb else jsonb_strip_nulls(jsonb_build_object(
    'code', case
      when p_state = 'AC001' then p_detail
      when p_state = 'AC002' then 'action_version_missing'
      when p_state = 'AC003' then 'worker_lost'
      when p_state = '57014' then 'timeout'
      when p_state = '55P03' then 'lock_timeout'
      when p_state in ('40001', '40P01') then 'serialization_failure'
      when p_state ~ '^(08|57P)' then 'connection_lost'
      when p_state ~ '^(53|58)' then 'insufficient_resources'
      when p_state ~ '^23' then 'constraint_violation'
      when p_state ~ '^22' then 'invalid_data'
      when p_state in ('P0001', 'P0004') then 'raised_exception'
      else 'sql_error'
    end,
    'message', p_message,
    'sqlstate', case when p_state !~ '^AC' then p_state end,
    'constraint', nullif(p_constraint, ''))) end
$$;
