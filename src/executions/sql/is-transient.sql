create or replace function acta.is_transient(p_state text) returns boolean
language sql immutable as $$
  select p_state ~ '^(08|53|57P|58|40001|40P01|55P03|AC003)'
$$;
