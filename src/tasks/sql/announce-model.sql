-- Tasks that already wait are the workers' from now on.
create or replace function acta.announce_model() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform acta.announce_task(new.tenant_id, 'agent ' || new.agent_id);
  return null;
end
$$;

create or replace trigger announce_model after update of model on acta.agents for each row
  when (new.model is distinct from old.model) execute function acta.announce_model();
