-- The idempotency key that makes a rollback happen at most once. Like a derived key, a failure frees it.
create or replace function acta.rollback_key(p_execution_id uuid) returns bytea
language sql immutable as $$
  select sha256('rollback'::bytea || uuid_send(p_execution_id))
$$;
