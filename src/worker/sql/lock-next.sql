-- Locks up to p_limit ready executions of one track, in equal shares for the tenants whose turn it is. cursors notes
-- the tenant that each track served last, and more says whether work may have been left behind.
create or replace function acta.lock_next(
  p_alone boolean, p_track text, p_limit integer, inout cursors jsonb, out row_ids tid[], out more boolean)
language plpgsql as $$
declare
  v_cursor constant text := p_alone || ' ' || p_track;
  v_last constant text collate "C" := coalesce(cursors ->> v_cursor, '');
  v_tenant text collate "C" := v_last;
  v_wrapped boolean := v_last = '';
  v_tenants text[] := '{}';
  v_share integer;
  v_rows tid[];
begin
  row_ids := '{}';
  -- One index probe per tenant with work, starting after the tenant served last.
  while cardinality(v_tenants) < p_limit loop
    select tenant_id into v_tenant from acta.execution_queue
    where status = 'pending' and not blocked and ready_at is null
      and alone = p_alone and track = p_track and tenant_id > v_tenant
    order by tenant_id limit 1;
    if found then
      exit when v_tenant = v_tenants[1];
      v_tenants := v_tenants || v_tenant;
      exit when v_tenant = v_last;
    else
      exit when v_wrapped;
      v_wrapped := true;
      v_tenant := '';
    end if;
  end loop;

  more := cardinality(v_tenants) = p_limit;
  -- Where every tenant with work got a share, the next claim may start anywhere.
  cursors := case when more then cursors || jsonb_build_object(v_cursor, v_tenants[p_limit]) else cursors - v_cursor end;
  foreach v_tenant in array v_tenants loop
    v_share := p_limit / cardinality(v_tenants);
    v_rows := array(
      select ctid from acta.execution_queue
      where status = 'pending' and not blocked and ready_at is null
        and alone = p_alone and track = p_track and tenant_id = v_tenant
      order by priority desc, seq limit v_share
      for update skip locked);
    row_ids := row_ids || v_rows;
    more := more or cardinality(v_rows) = v_share;
  end loop;
end
$$;
