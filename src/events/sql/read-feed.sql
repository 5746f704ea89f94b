-- A tenant's feed after one position and up to another. It stops early once the records that it names pass p_bytes,
-- so that large records never make a large page.
create or replace function acta.read_feed(p_tenant_id text, p_after bigint, p_until bigint, p_bytes integer)
returns table (place bigint, kind text, id uuid)
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  v_row acta.feed;
begin
  place := p_after;
  while place < p_until and p_bytes > 0 loop
    select * into v_row from acta.feed where tenant_id = p_tenant_id and position > place order by position limit 1;
    -- Retention has deleted what comes next.
    exit when not found or v_row.position - cardinality(v_row.ids) > place;
    kind := v_row.kind;
    foreach id in array v_row.ids[cardinality(v_row.ids) - (v_row.position - place) + 1:] loop
      place := place + 1;
      return next;
      if kind = 'event' then
        p_bytes := p_bytes - coalesce((
          select octet_length(concat(trigger, reasoning, content, parameters, result, data)) from acta.events
          where tenant_id = p_tenant_id and event_id = id), 0);
      else
        p_bytes := p_bytes - coalesce((
          select octet_length(concat(input, output, error)) from acta.action_executions
          where tenant_id = p_tenant_id and execution_id = id), 0);
      end if;
      exit when place = p_until or p_bytes <= 0;
    end loop;
  end loop;
end
$$;
grant execute on function acta.read_feed to :"tenant_role";
