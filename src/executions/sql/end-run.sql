-- Ends the backend that runs the given transaction. Only the connecting user may signal it, hence SECURITY DEFINER.
-- One that has begun to commit is spared: a signal would end its wait for a synchronous standby, and show an outcome
-- that a failover can lose. acta.finish takes this lock first, so a run either holds it or cannot get past it.
create or replace function acta.end_run(p_transaction xid) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  v_pid integer;
begin
  select pid into v_pid from pg_stat_get_activity(null) where backend_xid = p_transaction and pid <> pg_backend_pid();
  if found and pg_try_advisory_xact_lock(hashtext('acta commit'), v_pid) then
    perform pg_terminate_backend(v_pid);
  end if;
exception when insufficient_privilege then
  null; -- another user's backend ends at its statement timeout
end
$$;
