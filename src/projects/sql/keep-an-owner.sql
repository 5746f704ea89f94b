-- Owners who step down at once take turns on the project's row, so the later one sees that the earlier has gone.
create or replace function acta.keep_an_owner() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform from acta.projects where tenant_id = old.tenant_id and project_id = old.project_id for no key update;
  perform from acta.project_members where tenant_id = old.tenant_id and project_id = old.project_id and role = 'owner';
  if not found then
    raise check_violation using message = 'A project must keep an owner.';
  end if;
  return null;
end
$$;

create or replace trigger keep_an_owner after update or delete on acta.project_members
for each row when (old.role = 'owner') execute function acta.keep_an_owner();
