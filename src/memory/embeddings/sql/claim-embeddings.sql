-- Leases a batch of one tenant's memories. Tenants take turns: this is the next after `previous` that has work.
create or replace function acta.claim_embeddings(previous text, most integer, lease_ms integer)
returns table (tenant_id text, id uuid, attempt integer, content text)
language sql security definer set search_path = pg_catalog, pg_temp as $$
  with turn as (
    select t.tenant_id from acta.tenants t,
      lateral (select from acta.embedding_queue q where q.tenant_id = t.tenant_id and due_at <= now() limit 1) due
    where not exists (select from acta.embedding_models e where e.tenant_id = t.tenant_id and active and model is null)
      and exists (select from acta.vector_support)
    order by t.tenant_id <= previous, t.tenant_id limit 1
  ), claimed as (
    update acta.embedding_queue set leased = true, attempts = attempts + 1, due_at = now() + lease_ms * interval '1 ms'
    where ctid = any (array(
      select ctid from acta.embedding_queue q where q.tenant_id = (select turn.tenant_id from turn) and due_at <= now()
      order by due_at limit most for update skip locked))
    returning *
  )
  select c.tenant_id, c.memory_id, c.attempts, m.content from claimed c join acta.memories m using (tenant_id, memory_id)
$$;
