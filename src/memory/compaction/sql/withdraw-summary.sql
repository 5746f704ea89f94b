-- A summary may repeat anything that a source said. So when a source is edited, moved, deleted or purged, the summary
-- is erased in the same transaction, and the other sources are searchable again.
create or replace function acta.withdraw_summary() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_id constant uuid := (select summary_id from acta.summary_sources where tenant_id = old.tenant_id and source_id = old.memory_id);
  v_others uuid[];
  v_was_deleted boolean;
begin
  if v_id is null then
    return null;
  end if;
  v_others := array(
    select source_id from acta.summary_sources where tenant_id = old.tenant_id and summary_id = v_id and source_id <> old.memory_id);
  delete from acta.memories where tenant_id = old.tenant_id and memory_id = v_id returning deleted_at is not null into v_was_deleted;
  if not v_was_deleted then
    -- Whoever holds another source is changing it, and may be waiting for the summary.
    update acta.memories set archived_at = null where tenant_id = old.tenant_id and memory_id = any (array(
      select memory_id from acta.memories where tenant_id = old.tenant_id and memory_id = any (v_others) and archived_at is not null
      for no key update skip locked));
  end if;
  return null;
end
$$;

create or replace trigger source_changed after update on acta.memories for each row
  when (old.document_id is null and (old.audience, old.project_id, old.metadata, old.content, old.deleted_at) is distinct from
    (new.audience, new.project_id, new.metadata, new.content, new.deleted_at))
  execute function acta.withdraw_summary();
create or replace trigger source_erased after delete on acta.memories for each row
  when (old.document_id is null) execute function acta.withdraw_summary();
