-- Null while retention is off, so that nothing is older.
create or replace function acta.retention_cutoff(p_tenant_id text) returns timestamptz
language sql stable as $$
  select now() - minutes * interval '1 minute' from acta.retention where tenant_id = p_tenant_id
$$;
