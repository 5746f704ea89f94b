-- Wakes those who wait for a task's end, or for an agent's next task. Anyone can listen, so it names neither.
create or replace function acta.announce_task(p_tenant_id text, p_subject text) returns void
language sql as $$
  select pg_notify('acta_tasks', encode(sha256(convert_to(p_tenant_id || ' ' || p_subject, 'UTF8')), 'hex'))
$$;
