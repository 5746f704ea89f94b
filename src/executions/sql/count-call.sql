-- Notes a call under each of its rates, and forgets the one that no longer matters. The caller holds their locks.
create or replace function acta.count_call(p_tenant_id text, p_rates jsonb) returns void
language plpgsql set enable_seqscan = off set enable_sort = off set jit = off as $$
declare
  rate record;
  v_n bigint;
begin
  for rate in select * from jsonb_to_recordset(p_rates) as (subject text, max integer) loop
    insert into acta.recent_calls values (p_tenant_id, rate.subject, 1 + coalesce((
      select n from acta.recent_calls where tenant_id = p_tenant_id and subject = rate.subject order by n desc limit 1), 0),
      clock_timestamp())
    returning n into v_n;
    delete from acta.recent_calls where tenant_id = p_tenant_id and subject = rate.subject and n = v_n - rate.max;
  end loop;
end
$$;
