-- Up to 4,095 ascending UUIDv7s: milliseconds, microseconds, 50 random bits that they share, and a counter.
create or replace function acta.new_execution_ids(p_time timestamptz, p_count integer) returns uuid[]
language plpgsql as $$
declare
  v_stem constant text := acta.id_prefix(p_time) || '7' || lpad(to_hex(date_part('microseconds', p_time)::integer % 1000), 3, '0')
    || substr(replace(gen_random_uuid()::text, '-', ''), 17, 13);
  v_ids uuid[];
begin
  for n in 1..p_count loop
    v_ids[n] := (v_stem || lpad(to_hex(n), 3, '0'))::uuid;
  end loop;
  return v_ids;
end
$$;
