-- Numbers what has committed to the inbox, and returns whether more may be left. Callers take turns, so a reader that
-- has seen a position has seen all before it. Needs READ COMMITTED, to see what the lock's last holder committed.
create or replace function acta.advance_feed() returns boolean
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  v_limit constant integer := 1000;
  v_taken integer;
begin
  if (select min(seq) from acta.feed_inbox) is null then
    return false;
  end if;
  perform pg_advisory_xact_lock(hashtext('acta feed'), 0);
  with taken as (
    delete from acta.feed_inbox where seq = any (array(select seq from acta.feed_inbox order by seq limit v_limit))
    returning *
  ), split as (
    select seq, kind, item.tenant_id collate "C" as tenant_id, array_agg(item.id order by item.n) as ids
    from taken, unnest(tenant_ids, taken.ids) with ordinality item (tenant_id, id, n)
    group by 1, 2, 3
  ), numbered as (
    insert into acta.feed
    select
      tenant_id,
      coalesce(head.position, 0) + sum(cardinality(ids)) over (partition by tenant_id order by seq),
      (select coalesce(max(entry), 0) from acta.feed_heads) + row_number() over (order by seq, tenant_id),
      kind, ids, clock_timestamp()
    from split left join acta.feed_heads head using (tenant_id)
    returning tenant_id, position, entry
  ), moved as (
    insert into acta.feed_heads select tenant_id, max(position), max(entry) from numbered group by 1
    on conflict (tenant_id) do update set position = excluded.position, entry = excluded.entry
  )
  select count(*) into v_taken from taken;
  if v_taken > 0 then
    -- A position that a crash could take back would be given to something else.
    perform acta.require_flush();
    notify feed_advanced;
  end if;
  return v_taken = v_limit;
end
$$;
