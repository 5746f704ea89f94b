-- Makes those who use the same lanes, idempotency keys or limits take turns. Call it once in a transaction: the sorted
-- order rules out deadlock. Keys share 1,024 locks, so that no merge can fill PostgreSQL's lock table.
create or replace function acta.lock_keys(p_lanes bigint[], p_gates jsonb) returns void
language plpgsql as $$
begin
  if p_gates <> '[]' then
    p_lanes := p_lanes || array(
      select hashtextextended(name, 0)
      from jsonb_array_elements(p_gates) gate, lateral (values
        (gate ->> 'header'), (gate ->> 'derived'),
        -- Every limit is within one tenant.
        (case when gate ?| array['rates', 'backlog_limit'] then gate ->> 'tenant_id' end)) names (name));
  end if;
  perform pg_advisory_xact_lock(hashtext('acta key'), stripe)
  from (select distinct (hash & 1023)::integer as stripe from unnest(p_lanes) hash order by 1) stripes;
end
$$;
