-- Takes the next step of each saga in which something has finished. Returns whether there was any.
create or replace function acta.advance_sagas() returns boolean
language plpgsql as $$
declare
  v_check record;
  v_any boolean := false;
begin
  -- One worker at a time, so that no saga is advanced twice at once.
  perform pg_advisory_xact_lock(hashtext('acta sagas'), 0);
  for v_check in
    with checked as (
      delete from acta.saga_checks where ctid = any (array(select ctid from acta.saga_checks limit 100)) returning *)
    select distinct * from checked
  loop
    perform acta.advance_saga(v_check.tenant_id, v_check.saga_id);
    v_any := true;
  end loop;
  return v_any;
end
$$;
