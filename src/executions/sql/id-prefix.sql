-- The first 12 hex digits of a UUIDv7: its time in milliseconds.
create or replace function acta.id_prefix(p_time timestamptz) returns text
language sql stable as $$
  select lpad(to_hex(greatest(0, floor(extract(epoch from p_time) * 1000))::bigint), 12, '0')
$$;
