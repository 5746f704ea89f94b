-- Stores a JSON array of memories, and answers for each in order. One that exists already is not stored again.
-- It reads memories only for a repeat or a document, so serializable transactions that store new ones do not conflict.
create or replace function acta.store_memories(p_tenant_id text, p_agent_id text, p_items jsonb)
returns table (memory_id uuid, created boolean)
language plpgsql set enable_seqscan = off set jit = off as $$
#variable_conflict use_column
declare
  v_ids constant uuid[] := acta.new_execution_ids(clock_timestamp(), jsonb_array_length(p_items));
  v_item record;
  v_kept record;
begin
  perform acta.require_flush();
  if jsonb_path_exists(p_items, '$[*] ? (@.visibility == "project" && !(@.project_id.type() == "string"))') then
    raise check_violation using message = 'The visibility "project" needs a project.', table = 'memories';
  end if;
  for v_item in
    with items as materialized (
      select n, v_ids[n] as memory_id, nextval('acta.memories_seq_seq') as seq, project_id, visibility, kind, record_type,
        importance, source, metadata, content, pieces,
        acta.memory_fingerprint(p_agent_id, project_id, visibility, kind, record_type, source, metadata, content) as fingerprint
      from (
        select n, project_id, importance, source, content, pieces, coalesce(metadata, '{}') as metadata,
          coalesce(visibility, case when project_id is null then 'private' else 'project' end) as visibility,
          coalesce(kind, 'semantic') as kind, coalesce(record_type, 'finding') as record_type
        from rows from (jsonb_to_recordset(p_items) as (
          project_id uuid, visibility text, kind text, record_type text, importance real, source text, metadata jsonb,
          content text, pieces jsonb
        )) with ordinality given (project_id, visibility, kind, record_type, importance, source, metadata, content, pieces, n)
      ) filled
    ), stored as (
      insert into acta.memories (
        tenant_id, memory_id, seq, agent_id, project_id, visibility, kind, record_type, importance, source, metadata, content,
        pieces, fingerprint)
      overriding system value
      select p_tenant_id, memory_id, seq, p_agent_id, project_id, visibility, kind, record_type, coalesce(importance, 0.5),
        source, metadata, content, coalesce(jsonb_array_length(pieces), 0), fingerprint
      -- Fingerprints are taken in one order, so that two batches cannot deadlock.
      from items order by fingerprint, n
      on conflict (tenant_id, fingerprint) where deleted_at is null and fingerprint is not null do nothing
      returning memory_id
    )
    select stored.memory_id, fingerprint, importance, pieces from items left join stored using (memory_id) order by n
  loop
    memory_id := v_item.memory_id;
    created := v_item.memory_id is not null;
    if not created then
      select m.memory_id, m.archived_at, m.importance into v_kept from acta.memories m
      where m.tenant_id = p_tenant_id and m.fingerprint = v_item.fingerprint and m.deleted_at is null;
      if not found then
        raise serialization_failure using message = 'A memory changed while it was being stored again.';
      end if;
      memory_id := v_kept.memory_id;
      if v_kept.archived_at is not null or v_item.importance > v_kept.importance then
        update acta.memories m set archived_at = null, importance = greatest(m.importance, v_item.importance)
        where m.tenant_id = p_tenant_id and m.memory_id = v_kept.memory_id;
      end if;
    elsif v_item.pieces is not null then
      perform acta.store_pieces(p_tenant_id, v_item.memory_id, v_item.pieces);
    end if;
    return next;
  end loop;
end
$$;

grant execute on function acta.store_memories, acta.new_execution_ids, acta.id_prefix, acta.require_flush to :"tenant_role";
