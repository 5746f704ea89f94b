-- A final status, with the failures that a precondition caused told apart as refused.
create or replace function acta.outcome_of(p_status text, p_error jsonb) returns text
language sql immutable as $$
  select case when p_error ->> 'code' = 'precondition_failed' then 'refused' else p_status end
$$;
