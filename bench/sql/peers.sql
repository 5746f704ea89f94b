-- What actions/charge.ts does, by hand. Both functions answer null to refuse.

create function charge(p_user_id integer, p_amount integer) returns bigint language plpgsql as $$
declare
  v_ledger_id bigint;
begin
  -- The row lock keeps the precondition true until the commit.
  perform from users where id = p_user_id and balance >= p_amount for no key update;
  if not found then
    return null;
  end if;
  update users set balance = balance - p_amount where id = p_user_id;
  insert into ledger (user_id, amount) values (p_user_id, p_amount) returning id into v_ledger_id;
  return v_ledger_id;
end $$;

-- Acta's state tables, less what a peer has no use for: tenant, caller, action, execution and row-level security.
create table agent_states (
  state_key text collate "C" primary key,
  version bigint not null,
  state_data jsonb not null,
  state_hash bytea not null,
  created_at timestamptz not null,
  updated_at timestamptz not null
) with (fillfactor = 80);

create table state_transitions (
  state_key text collate "C" not null,
  version bigint not null,
  from_step text,
  to_step text,
  patch jsonb not null,
  from_hash bytea,
  to_hash bytea not null,
  created_at timestamptz not null,
  primary key (state_key, version)
);

create function charge_with_state(p_user_id integer, p_amount integer) returns bigint language plpgsql as $$
declare
  v_key text collate "C" := 'user-' || p_user_id;
  v_version bigint;
  v_data jsonb;
  v_from_step text;
  v_from_hash bytea;
  v_to_hash bytea;
  v_patch jsonb;
  v_ledger_id bigint;
begin
  select version + 1, state_data, state_hash into v_version, v_data, v_from_hash
  from agent_states where state_key = v_key for no key update;
  v_from_step := v_data ->> 'step';
  if v_from_step is null or v_from_step not in ('open', 'charged') then
    return null;
  end if;

  v_ledger_id := public.charge(p_user_id, p_amount);
  if v_ledger_id is null then
    return null;
  end if;

  v_patch := jsonb_build_object('step', 'charged', 'ledger_id', v_ledger_id);
  v_data := v_data || v_patch;
  v_to_hash := sha256(convert_to(v_data::text, 'UTF8'));
  update agent_states set version = v_version, state_data = v_data, state_hash = v_to_hash, updated_at = now()
  where state_key = v_key;
  insert into state_transitions
  values (v_key, v_version, v_from_step, 'charged', v_patch, v_from_hash, v_to_hash, now());
  return v_ledger_id;
end $$;
