-- Sets the fields that p_changes names. Answers with nothing if the caller may not.
create or replace function acta.edit_memory(p_memory_id uuid, p_changes jsonb, p_pieces jsonb) returns setof acta.memories
language plpgsql as $$
declare
  v_old acta.memories;
  v_new acta.memories;
begin
  perform acta.require_flush();
  select * into v_old from acta.memories where memory_id = p_memory_id and deleted_at is null for no key update;
  if not found then
    return;
  end if;
  v_new := jsonb_populate_record(v_old, p_changes);
  if v_new.visibility = 'project' and v_new.project_id is null then
    raise check_violation using message = 'The visibility "project" needs a project.', table = 'memories';
  end if;
  return query update acta.memories set
    project_id = v_new.project_id, visibility = v_new.visibility, kind = v_new.kind, record_type = v_new.record_type,
    importance = v_new.importance, source = v_new.source, metadata = v_new.metadata, content = v_new.content, archived_at = null,
    pieces = case when v_new.content = v_old.content then pieces else coalesce(jsonb_array_length(p_pieces), 0) end
  where memory_id = p_memory_id returning *;
  if v_new.content <> v_old.content and p_pieces is not null then
    perform acta.store_pieces(v_old.tenant_id, p_memory_id, p_pieces);
  end if;
end
$$;

grant execute on function acta.edit_memory to :"tenant_role";
