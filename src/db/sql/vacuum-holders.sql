-- Whatever keeps vacuum from removing this database's dead rows. It runs as its owner, because PostgreSQL shows when a
-- transaction began only to the same user and to members of pg_read_all_stats.
create or replace function acta.vacuum_holders()
returns table (
  kind text, pid integer, name text, application text, username text, horizon xid, is_writer boolean, since timestamptz)
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select 'session', pid, null, application_name, usename::text, backend_xid, true, xact_start
  from pg_stat_activity
  -- In any database, since every snapshot must reach back to the oldest transaction that has written.
  where backend_xid is not null
  union all
  select case when datid is null then 'standby' else 'session' end,
    pid, null, application_name, usename::text, backend_xmin, false, xact_start
  from pg_stat_activity
  where backend_xmin is not null and (datname = current_database() or datid is null)
    and pid <> pg_backend_pid() and pid not in (select pid from pg_stat_progress_vacuum)
  union all
  -- A logical slot's catalog_xmin holds back only the system catalogs.
  select 'replication_slot', active_pid, slot_name::text, null, null, xmin, false, null
  from pg_replication_slots where xmin is not null
  union all
  select 'prepared_transaction', null, gid, null, owner::text, transaction, true, prepared from pg_prepared_xacts
$$;
