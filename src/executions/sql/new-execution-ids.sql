-- Ascending UUIDv7s: milliseconds, microseconds, 50 random bits that they share, and a counter.
create or replace function acta.new_execution_ids(p_time timestamptz, p_count integer) returns uuid[]
language plpgsql as $$
declare
  v_stem constant text := acta.id_prefix(p_time) || '7' || lpad(to_hex(date_part('microseconds', p_time)::integer % 1000), 3, '0')
    || substr(replace(gen_random_uuid()::text, '-', ''), 17, 13);
  v_ids uuid[];
begin
  -- The counter has three digits, so further ids take the next microsecond.
  if p_count > 4095 then
    return acta.new_execution_ids(p_time, 4095) || acta.new_execution_ids(p_time + interval '1 microsecond', p_count - 4095);
  end if;
  for n in 1..p_count loop
    v_ids[n] := (v_stem || lpad(to_hex(n), 3, '0'))::uuid;
  end loop;
  return v_ids;
end
$$;
