-- What is wrong with one state's history: each kind of fault, the first version that has it, and how many do.
-- Being stable, it reads both tables in the calling statement's snapshot, where a state and its transitions agree.
create or replace function acta.check_state(p_tenant_id text, p_state_key text)
returns table (fault text, version bigint, versions bigint)
language sql stable as $$
  with chain as (
    select version, from_hash, to_hash, from_step, to_step,
      lag(version, 1, 0) over earlier as last_version,
      lag(to_hash) over earlier as last_hash,
      lag(to_step) over earlier as last_step,
      acta.merge_patches(patch) over earlier as data
    from acta.state_transitions where tenant_id = p_tenant_id and state_key = p_state_key
    window earlier as (order by version rows unbounded preceding)
  ),
  head as (
    select version, to_hash from acta.state_transitions where tenant_id = p_tenant_id and state_key = p_state_key
    order by version desc limit 1
  ),
  state as (
    select version, state_hash, state_data from acta.agent_states
    where tenant_id = p_tenant_id and state_key = p_state_key and kind = 'action'
  )
  select fault, min(at), count(*)
  from chain, lateral (values
    ('gap', last_version + 1, version <> last_version + 1),
    ('from_hash', version, version = last_version + 1 and from_hash is distinct from last_hash),
    ('to_hash', version, to_hash <> sha256(convert_to(data::text, 'UTF8'))),
    ('step', version, to_step is distinct from data ->> 'step'
      or (version = last_version + 1 and from_step is distinct from last_step))
  ) test (fault, at, failed)
  where failed group by fault
  union all
  select fault, at, 1
  from head full join state on true, lateral (values
    ('no_state', head.version, state.version is null),
    ('no_transition', coalesce(head.version, 0) + 1, state.version > coalesce(head.version, 0)),
    ('state_behind', head.version, state.version < head.version),
    ('state_hash', state.version, state.version = head.version and state.state_hash <> head.to_hash),
    ('state_data', state.version, state.state_hash <> sha256(convert_to(state.state_data::text, 'UTF8')))
  ) test (fault, at, failed)
  where failed
$$;
