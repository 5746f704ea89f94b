-- A piece's read counts as its document's. Forgetting counts in days, so a memory's row is written once an hour at most.
create or replace function acta.note_memory_reads(p_tenant_id text, p_memory_ids uuid[]) returns void
language sql security definer set search_path = pg_catalog, pg_temp as $$
  insert into acta.memory_reads as r (tenant_id, memory_id)
  select m.tenant_id, m.memory_id from acta.memories m
  where m.tenant_id = p_tenant_id and m.memory_id = any (array(
      select coalesce(document_id, memory_id) from acta.memories where tenant_id = p_tenant_id and memory_id = any (p_memory_ids)))
    and not exists (select from acta.memory_reads k
      where k.tenant_id = m.tenant_id and k.memory_id = m.memory_id and k.read_at > now() - interval '1 hour')
  order by m.memory_id for key share of m skip locked
  on conflict (tenant_id, memory_id) do update set read_at = now()
$$;

grant execute on function acta.note_memory_reads to :"engine_role";
