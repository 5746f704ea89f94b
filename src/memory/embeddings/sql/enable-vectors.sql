-- Installs pgvector if this user may, and indexes vectors if it is there. Every `acta migrate` calls this.
-- The indexes are a fixed set that all tenants share, so no request ever builds one. vector.ts has the same widths.
create or replace function acta.enable_vectors() returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  home name;
  width integer;
  tenant_role text := (select i.tenant_role from acta.installation i);
begin
  if exists (select from pg_available_extensions where name = 'vector' and installed_version is null) then
    begin
      create extension vector schema public;
    exception when insufficient_privilege or invalid_schema_name or duplicate_object or duplicate_function then
      return;
    end;
  end if;
  -- Iterative scans came with 0.8.
  select nspname into home from pg_extension join pg_namespace n on n.oid = extnamespace
  where extname = 'vector' and extversion !~ '^0\.[0-7]\.' and has_schema_privilege(n.oid, 'usage');
  if not found then return; end if;
  if not has_schema_privilege(tenant_role, home, 'usage') then
    execute format('grant usage on schema %I to %I', home, tenant_role);
  end if;
  foreach width in array array[128, 256, 384, 512, 768, 1024, 1536, 3072, 4000] loop
    -- A function keeps its plan, which takes about as long to make as to run. It runs under the caller's policies.
    execute format($create$
      create or replace function acta.nearest_%1$s(wanted_model integer, target %2$I.halfvec, most integer, breadth integer)
      returns table (memory_id uuid, distance float8) language plpgsql
      set enable_sort = off set jit = off set plan_cache_mode = force_generic_plan as $body$
      declare
        ignored text := set_config('hnsw.iterative_scan', 'relaxed_order', true) || set_config('hnsw.ef_search', breadth::text, true);
      begin
        return query select v.memory_id, embedding::%2$I.halfvec(%1$s) operator(%2$I.<#>) target from acta.memory_vectors v
        where searchable and width = %1$s and model_id = wanted_model
          and exists (select from acta.embedding_models where model_id = wanted_model and active)
        order by 2 limit most;
      end
      $body$;
      revoke execute on function acta.nearest_%1$s from public;
      grant execute on function acta.nearest_%1$s to %3$I$create$, width, home, tenant_role);
    continue when to_regclass('acta.memory_vectors_' || width) is not null;
    execute format(
      'create index memory_vectors_%1$s on acta.memory_vectors using hnsw ((embedding::%2$I.halfvec(%1$s)) %2$I.halfvec_ip_ops)
       where width = %1$s and searchable', width, home);
  end loop;
end
$$;
