-- Erases a memory of any audience, or a piece's whole document. Versions, pieces and index rows go with it.
create or replace function acta.purge_memory(p_memory_id uuid) returns setof uuid
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  v_tenant_id constant text := current_setting('acta.tenant_id');
begin
  if not coalesce('admin' = any (nullif(current_setting('acta.scopes', true), '')::text[]), false) then
    raise insufficient_privilege using message = 'It takes the admin scope to purge a memory.';
  end if;
  perform acta.require_flush();
  return query delete from acta.memories where tenant_id = v_tenant_id and memory_id = (
    select coalesce(document_id, memory_id) from acta.memories where tenant_id = v_tenant_id and memory_id = p_memory_id)
  returning memory_id;
end
$$;

grant execute on function acta.purge_memory to :"tenant_role";
