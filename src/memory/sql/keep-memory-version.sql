-- Keeps the version that an edit replaces. Of those whom the policy lets update a memory, only its author may edit it.
create or replace function acta.keep_memory_version() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  v_editor constant text := nullif(current_setting('acta.agent_id', true), '');
begin
  if v_editor <> old.agent_id or v_editor is not null and new.project_id is not null
    and not exists (select from acta.my_projects where project_id = new.project_id and role <> 'readonly')
  then
    raise insufficient_privilege using message = 'Only its author edits a memory, in a project where it may write.';
  end if;
  insert into acta.memory_versions (
    tenant_id, memory_id, version, project_id, visibility, audience, kind, record_type, importance, source, metadata, content)
  values (
    old.tenant_id, old.memory_id, old.version, old.project_id, old.visibility, old.audience, old.kind, old.record_type,
    old.importance, old.source, old.metadata, old.content);
  if new.content <> old.content then
    delete from acta.memories where tenant_id = old.tenant_id and document_id = old.memory_id;
  end if;
  new.version := old.version + 1;
  new.updated_at := now();
  new.fingerprint := acta.memory_fingerprint(
    new.agent_id, new.project_id, new.visibility, new.kind, new.record_type, new.source, new.metadata, new.content);
  return new;
end
$$;

create or replace trigger keep_version before update on acta.memories for each row
  when (old.document_id is null and
    (old.project_id, old.visibility, old.kind, old.record_type, old.importance, old.source, old.metadata, old.content) is distinct from
    (new.project_id, new.visibility, new.kind, new.record_type, new.importance, new.source, new.metadata, new.content))
  execute function acta.keep_memory_version();
