-- Stores each vector whose memory still has the text that it was made from, and whose model is still the tenant's.
-- The locks make an edit or a change of model either come first, or wait and then see the vector.
create or replace function acta.store_vectors(tenant text, wanted_model integer, items json, overwrite boolean) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  is_active boolean;
  item record;
  memory record;
begin
  perform acta.require_flush();
  select active into is_active from acta.embedding_models where tenant_id = tenant and model_id = wanted_model for key share;
  if not found then return; end if;
  for item in select * from json_to_recordset(items) i (id uuid, content text, embedding real[]) order by id loop
    select audience, searchable into memory from acta.memories
    where tenant_id = tenant and memory_id = item.id and content = item.content for share;
    continue when not found;
    insert into acta.memory_vectors as v (tenant_id, memory_id, model_id, audience, searchable, width, embedding)
    values (tenant, item.id, wanted_model, memory.audience, memory.searchable, cardinality(item.embedding), item.embedding)
    on conflict (tenant_id, memory_id, model_id) do update set embedding = excluded.embedding
    where overwrite and v.embedding <> excluded.embedding;
    delete from acta.embedding_queue where is_active and tenant_id = tenant and memory_id = item.id;
  end loop;
end
$$;
