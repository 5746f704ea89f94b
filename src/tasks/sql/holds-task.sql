-- The fence. Until a task is claimed a second time there is no one to tell apart, so the attempt may be left out.
create or replace function acta.holds_task(p_attempts integer, p_attempt integer) returns boolean
language sql immutable as $$
  select coalesce(p_attempt = p_attempts, p_attempts <= 1)
$$;
