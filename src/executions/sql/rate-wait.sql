-- The seconds until each of the rates allows its `calls` more, by default one, or null if they do now. A rate of N allows
-- one once the Nth last call has left the window, so no span of that length ever holds more than N.
create or replace function acta.rate_wait(p_tenant_id text, p_rates jsonb) returns double precision
language plpgsql set enable_seqscan = off set enable_sort = off set jit = off as $$
begin
  return (
    select max(wait) filter (where wait > 0)
    from jsonb_to_recordset(p_rates) as rate (subject text, max integer, seconds double precision, calls integer), lateral (
      select rate.seconds - date_part('epoch', clock_timestamp() - called_at) as wait
      from acta.recent_calls
      where tenant_id = p_tenant_id and subject = rate.subject and n = coalesce(rate.calls, 1) - rate.max + (
        select n from acta.recent_calls where tenant_id = p_tenant_id and subject = rate.subject order by n desc limit 1)
      offset 0) nth_last);
end
$$;
