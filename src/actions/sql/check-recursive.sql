-- A SQL expression cannot call itself, so the check of a recursive output schema comes back in through here.
-- `checks` maps each $ref to its expression over $1 (the value) and $2 (the checks). It runs with the caller's rights.
create or replace function acta_actions.check_recursive(value jsonb, checks jsonb, ref text) returns text
language plpgsql stable as $$
declare
  fault text;
begin
  execute 'select ' || (checks ->> ref) into fault using value, checks;
  return fault;
end
$$;
