-- Deletes the old, read start of a tenant's feed, leaving no gap. It holds only ids, so it is not archived.
-- Returns the last position deleted, or null if there was none.
create or replace function acta.trim_feed(p_tenant_id text, p_after bigint) returns bigint
language plpgsql set plan_cache_mode = force_custom_plan set enable_seqscan = off set enable_sort = off set jit = off as $$
declare
  v_cutoff constant timestamptz := acta.retention_cutoff(p_tenant_id);
  v_read_to constant bigint := acta.feed_read_to();
  v_row record;
  v_last bigint;
begin
  for v_row in
    select position, entry, created_at from acta.feed where tenant_id = p_tenant_id and position > p_after
    order by position limit 1000
  loop
    exit when (v_row.created_at < v_cutoff) is not true or v_row.entry > v_read_to;
    v_last := v_row.position;
  end loop;
  delete from acta.feed where tenant_id = p_tenant_id and position > p_after and position <= v_last;
  return v_last;
end
$$;
