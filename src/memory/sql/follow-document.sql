create or replace function acta.follow_document() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  update acta.memories set
    project_id = new.project_id, visibility = new.visibility, kind = new.kind, record_type = new.record_type,
    importance = new.importance, source = new.source, metadata = new.metadata, updated_at = new.updated_at,
    archived_at = new.archived_at, deleted_at = new.deleted_at
  where tenant_id = new.tenant_id and document_id = new.memory_id;
  return null;
end
$$;

create or replace trigger pieces_follow after update on acta.memories for each row
  when (new.pieces > 0 and new.content = old.content) execute function acta.follow_document();
