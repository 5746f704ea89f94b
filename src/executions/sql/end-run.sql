-- Ends the backend that runs the given transaction. Only the connecting user may signal it, hence SECURITY DEFINER.
-- One that waits for a synchronous standby is spared: ending it would show its commit before the standby has it.
create or replace function acta.end_run(p_transaction xid) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pg_terminate_backend(pid) from pg_stat_get_activity(null)
  where backend_xid = p_transaction and pid <> pg_backend_pid() and wait_event is distinct from 'SyncRep';
exception when insufficient_privilege then
  null; -- another user's backend ends at its statement timeout
end
$$;
