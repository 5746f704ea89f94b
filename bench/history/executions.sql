-- One execution in a hundred is refused. A state has ten calls, and a feed entry up to fifty.
create temporary table calls on commit drop as
select n, at, id, n % 100 = 0 as failed, ('account-' || n / 10) collate "C" as state_key, 'agent-' || n % 20 as caller_id,
  2 + n % 40 as ms, jsonb_build_object('step', 'charged', 'ledger_id', n) as data,
  case when n % 100 <> 0 then n % 10 + (n % 100 >= 10)::integer end as version
from pg_temp.step;

insert into acta.execution_log (
  execution_id, trace_id, created_at, started_at, finished_at, seq, action_id, action_version, attempts, tenant_id,
  caller_id, action, status, state_key, state_version, input, output, error)
select id, id, at, at, at + ms * interval '1 ms', -n, action_id, action.version, 1, 'bench',
  caller_id, name, case when failed then 'failed' else 'success' end, state_key, calls.version,
  jsonb_build_object('user_id', n / 10, 'amount', 1 + n % 7),
  case when not failed then jsonb_build_object('ledger_id', n) end,
  case when failed then '{"code": "precondition_failed", "precondition": "covered", "message": "The balance is too low."}'::jsonb end
from calls, (select action_id, name, version from acta.actions where name = 'charge_with_state' limit 1) action;

with transitions as (
  insert into acta.state_transitions (
    tenant_id, state_key, version, execution_id, action, caller_id, from_step, to_step, patch, from_hash, to_hash, created_at)
  select 'bench', state_key, version, id, 'charge_with_state', caller_id, case when version > 1 then 'charged' end, 'charged',
    data, lag(hash) over (partition by state_key order by version), hash, at
  from calls, sha256(convert_to(data::text, 'UTF8')) hash where not failed
  returning *
)
insert into acta.agent_states (tenant_id, state_key, version, state_data, state_hash, created_at, updated_at)
select distinct on (state_key) tenant_id, state_key, version, patch, to_hash, created_at, created_at
from transitions order by state_key, version desc;

insert into acta.stats_inbox (tenant_id, action_id, outcome, finished_at, latencies_ms)
select 'bench', (select max(action_id) from acta.actions where name = 'charge_with_state'),
  case when failed then 'refused' else 'success' end, max(at), array_agg(ms::double precision)
from calls group by failed, date_trunc('minute', at);

insert into acta.feed_inbox (kind, tenant_ids, ids)
select 'outcome', array_agg('bench'::text), array_agg(id order by n) from calls group by n / 50 order by n / 50;
