-- A change by the API is on disk before it is answered, and wakes the workers. A tick never sets `paused`.
create or replace function acta.announce_schedules() returns trigger
language plpgsql as $$
begin
  perform acta.require_flush();
  notify acta_schedules;
  return null;
end
$$;

grant execute on function acta.require_flush to :"tenant_role";

create or replace trigger announce after insert or update of paused or delete on acta.schedules
  for each row execute function acta.announce_schedules();
