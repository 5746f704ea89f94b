-- Whether work that one version accepted can run on another.
create or replace function acta.can_replace(p_new acta.actions, p_old acta.actions) returns boolean
language sql stable as $$
  select (p_new.input_schema::jsonb, p_new.contract::jsonb #> '{state,key}', p_new.contract::jsonb -> 'order_key')
      is not distinct from (p_old.input_schema::jsonb, p_old.contract::jsonb #> '{state,key}', p_old.contract::jsonb -> 'order_key')
    and (p_new.contract::jsonb ? 'rollback' or not p_old.contract::jsonb ? 'rollback')
$$;
