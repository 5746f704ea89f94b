-- Claims up to p_limit executions from one track, in equal shares for the tenants whose turn it is. Executions of the
-- p_set_aside actions move to their own tracks instead.
create or replace function acta.claim_track(
  p_worker_id integer, p_alone boolean, p_track text, p_limit integer, p_run_alone boolean, p_set_aside text[],
  inout cursors jsonb, out claimed jsonb, out more boolean)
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
  claimed := '[]';
  more := false;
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
  if cardinality(v_tenants) = 0 then
    return;
  end if;

  -- Where every tenant with work got a share, the next claim may start anywhere.
  cursors := case when cardinality(v_tenants) < p_limit then cursors - v_cursor
    else cursors || jsonb_build_object(v_cursor, v_tenants[p_limit]) end;
  v_share := p_limit / cardinality(v_tenants);
  v_rows := array(
    select next.ctid from unnest(v_tenants) tenant, lateral (
      select ctid from acta.execution_queue
      where status = 'pending' and not blocked and ready_at is null
        and alone = p_alone and track = p_track and tenant_id = tenant
      order by priority desc, seq limit v_share
      for update skip locked) next);
  more := cardinality(v_rows) >= v_share;

  if p_set_aside <> '{}' then
    update acta.execution_queue set track = action where ctid = any (v_rows) and action = any (p_set_aside);
  end if;
  with running as (
    update acta.execution_queue
    set status = 'running', attempts = attempts + 1, worker_id = p_worker_id, started_at = now(), alone = p_run_alone
    where ctid = any (v_rows)
    returning ctid, priority, seq, tenant_id, execution_id, attempts, track, action, action_id, batch_id
  )
  select coalesce(jsonb_agg(jsonb_build_array(
    priority, seq, ctid, tenant_id, execution_id, attempts, case when p_run_alone then track else action end, action_id,
    case when p_run_alone then acta.timeout_ms(action_id, batch_id) end
  )), '[]') into claimed from running;
end
$$;
