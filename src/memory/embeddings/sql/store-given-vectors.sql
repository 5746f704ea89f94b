-- Stores an agent's vectors for its own memories, in the transaction that wrote them. Each item has its place in `ids`.
-- With no `known_model`, these are the tenant's first, and fix its size.
create or replace function acta.store_given_vectors(ids uuid[], known_model integer, size integer, items json) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  tenant constant text := current_setting('acta.tenant_id');
  chosen integer := known_model;
begin
  if chosen is null then
    insert into acta.embedding_models (tenant_id, dimensions, active) values (tenant, size, true) on conflict do nothing;
    select model_id into chosen from acta.embedding_models where tenant_id = tenant and active and dimensions = size;
    if not found then
      raise check_violation using message = 'Another write fixed another size first.', constraint = 'embedding_size';
    end if;
  end if;
  -- A long document is found only through its pieces, so the first of them takes its vector.
  perform acta.store_vectors(tenant, chosen, (
    select json_agg(json_build_object(
      'id', coalesce(piece.memory_id, m.memory_id), 'content', coalesce(piece.content, m.content), 'embedding', i.embedding))
    from json_to_recordset(items) i (place integer, embedding text)
    cross join lateral (
      select memory_id, content, pieces from acta.memories
      where tenant_id = tenant and memory_id = ids[place] and agent_id = current_setting('acta.agent_id') limit 1) m
    left join lateral (
      select memory_id, content from acta.memories
      where m.pieces > 0 and tenant_id = tenant and document_id = m.memory_id order by seq limit 1) piece on true
  ), true);
end
$$;

grant execute on function acta.store_given_vectors to :"tenant_role";
