-- What actions/varied.ts needs, and what it does, by hand.
create table invoices (user_id integer not null, lines jsonb not null);

create function charge_slowly(p_user_id integer, p_amount integer) returns bigint language sql
return (select public.charge(p_user_id, p_amount) from pg_sleep(0.1));

create function file_invoice(p_user_id integer, p_lines jsonb) returns void language plpgsql as $$
begin
  insert into invoices values (p_user_id, p_lines);
  insert into ledger (user_id, amount) values (p_user_id, 0);
end $$;

-- Eight states of a million characters, for the floor and for Acta.
insert into agent_states
select 'user-' || id, 1, data, sha256(convert_to(data::text, 'UTF8')), now(), now()
from generate_series(1, 8) id, lateral (
  select jsonb_build_object('step', 'open', 'notes', jsonb_agg(jsonb_build_object('n', n, 'text', repeat(md5(n::text), 2))))
  from generate_series(1, 11300) n) as made(data);

insert into acta.agent_states
select copy.* from agent_states state,
  jsonb_populate_record(null::acta.agent_states, to_jsonb(state) || '{"kind": "action", "tenant_id": "bench"}') copy;
