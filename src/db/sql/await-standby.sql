-- A restart uncovers commits that were still waiting for a synchronous standby, and a failover could yet lose them.
-- The first caller after a restart writes WAL, so its commit waits for the standby. The others wait for its row.
create or replace function acta.await_standby() returns void
language plpgsql as $$
begin
  if current_setting('synchronous_standby_names') = '' or pg_is_in_recovery() then
    return;
  end if;
  insert into acta.standby_checks values (pg_postmaster_start_time()) on conflict do nothing;
  if found then
    perform from acta.installation for key share;
    set local synchronous_commit = on;
  end if;
end
$$;
