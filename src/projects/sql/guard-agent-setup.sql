-- An agent may write its own row, but only an admin decides what its model is told and may do.
create or replace function acta.guard_agent_setup() returns trigger
language plpgsql as $$
begin
  if (new.model, new.large_model, new.system_prompt, new.actions, new.tools, new.claims, new.max_steps) is distinct from
    (old.model, old.large_model, old.system_prompt, coalesce(old.actions, '{}'), coalesce(old.tools, '{}'),
      coalesce(old.claims, '{}'), old.max_steps)
    and not coalesce('admin' = any (nullif(current_setting('acta.scopes', true), '')::text[]), false)
  then
    raise insufficient_privilege using message = 'It takes the admin scope to set up an agent''s model.';
  end if;
  return new;
end
$$;

-- Row security does not bind the table's owner, and neither does this.
create or replace trigger guard_setup before insert or update on acta.agents for each row
  when (row_security_active('acta.agents'::regclass)) execute function acta.guard_agent_setup();
