-- Stores a JSON array of texts as a document's pieces, which are like it in all else.
create or replace function acta.store_pieces(p_tenant_id text, p_document_id uuid, p_pieces jsonb) returns void
language plpgsql as $$
declare
  v_ids constant uuid[] := acta.new_execution_ids(clock_timestamp(), jsonb_array_length(p_pieces));
begin
  insert into acta.memories (
    tenant_id, memory_id, document_id, agent_id, project_id, visibility, kind, record_type, importance, source, metadata,
    created_at, content)
  select d.tenant_id, v_ids[n], d.memory_id, d.agent_id, d.project_id, d.visibility, d.kind, d.record_type, d.importance,
    d.source, d.metadata, d.created_at, piece
  from acta.memories d, jsonb_array_elements_text(p_pieces) with ordinality given (piece, n)
  where d.tenant_id = p_tenant_id and d.memory_id = p_document_id
  order by n;
end
$$;

grant execute on function acta.store_pieces to :"tenant_role";
