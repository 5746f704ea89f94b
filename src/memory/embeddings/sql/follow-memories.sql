-- A notification takes a lock at commit that all notifiers share, so it is sent only where an endpoint has work.
create or replace function acta.wake_embedders(tenants text[]) returns void
language sql as $$
  select pg_notify('acta_embeddings', '') from acta.embedding_models
  where tenant_id = any (tenants) and active and model is not null limit 1
$$;

create or replace function acta.queue_new_memories() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  insert into acta.embedding_queue (tenant_id, memory_id) select tenant_id, memory_id from new_rows where searchable;
  if found then perform acta.wake_embedders(array(select distinct tenant_id from new_rows)); end if;
  return null;
end
$$;

-- An edit loses its vector. A deleted or archived memory keeps it for its return, since a caller's cannot be made again.
create or replace function acta.follow_changed_memories() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  changed record;
begin
  for changed in
    select tenant_id, memory_id, n.audience, n.searchable, n.content <> o.content as edited
    from new_rows n join old_rows o using (tenant_id, memory_id)
    where (n.content, n.audience, n.searchable) <> (o.content, o.audience, o.searchable)
  loop
    delete from acta.embedding_queue where tenant_id = changed.tenant_id and memory_id = changed.memory_id;
    if changed.edited then
      delete from acta.memory_vectors where tenant_id = changed.tenant_id and memory_id = changed.memory_id;
    else
      update acta.memory_vectors set audience = changed.audience, searchable = changed.searchable
      where tenant_id = changed.tenant_id and memory_id = changed.memory_id;
    end if;
    if changed.searchable and not exists (
      select from acta.memory_vectors join acta.embedding_models using (tenant_id, model_id)
      where tenant_id = changed.tenant_id and memory_id = changed.memory_id and active
    ) then
      insert into acta.embedding_queue (tenant_id, memory_id) values (changed.tenant_id, changed.memory_id)
      on conflict do nothing;
      perform acta.wake_embedders(array[changed.tenant_id]);
    end if;
  end loop;
  return null;
end
$$;

create or replace function acta.unqueue_erased_memories() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
begin
  delete from acta.embedding_queue q using old_rows o where q.tenant_id = o.tenant_id and q.memory_id = o.memory_id;
  return null;
end
$$;

create or replace trigger embeddings_delete after delete on acta.memories
  referencing old table as old_rows for each statement execute function acta.unqueue_erased_memories();
create or replace trigger embeddings_insert after insert on acta.memories
  referencing new table as new_rows for each statement execute function acta.queue_new_memories();
create or replace trigger embeddings_update after update on acta.memories
  referencing old table as old_rows new table as new_rows for each statement execute function acta.follow_changed_memories();
