-- False only if no search in the tenant could find anything. The engine may know this much, and read no memory.
create or replace function acta.has_memories(p_tenant_id text) returns boolean
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  return exists (select from acta.memory_totals where tenant_id = p_tenant_id);
end
$$;
