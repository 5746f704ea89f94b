-- Makes submitters of the same lanes or idempotency keys take turns. Call it once in a transaction: the sorted order
-- rules out deadlock. Keys share 1,024 locks, so that no merge can fill PostgreSQL's lock table.
create or replace function acta.lock_keys(p_hashes bigint[]) returns void
language plpgsql as $$
begin
  perform pg_advisory_xact_lock(hashtext('acta key'), stripe)
  from (select distinct (hash & 1023)::integer as stripe from unnest(p_hashes) hash order by 1) stripes;
end
$$;
