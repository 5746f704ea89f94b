-- Copies the one real execution into a history of the last 30 days, with ten versions to each state.
create temporary table calls as
select n, at, (acta.id_prefix(at) || '70008000' || lpad(to_hex(n), 12, '0'))::uuid as id, n % 100 = 0 as failed,
  'account-' || n / 10 as state_key, 'agent-' || n % 20 as caller_id, 2 + n % 40 as ms,
  jsonb_build_object('step', 'charged', 'ledger_id', n) as data,
  case when n % 100 <> 0 then count(*) filter (where n % 100 <> 0) over (partition by n / 10 order by n) end as version
from current_setting('bench.executions') setting, generate_series(1, setting::integer) n,
  lateral (select now() - interval '30 days' * (1 - n / setting::double precision) as at) times;

insert into acta.action_executions (
  execution_id, trace_id, created_at, started_at, finished_at, seq, action_id, action_version, attempts, tenant_id,
  caller_id, action, status, state_key, state_version, input, output, error)
select id, id, at, at, at + ms * interval '1 ms', nextval('acta.execution_seq'), action_id, action_version, 1, tenant_id,
  calls.caller_id, action, case when failed then 'failed' else 'success' end, calls.state_key, version,
  jsonb_build_object('user_id', n / 10, 'amount', 1 + n % 7),
  case when not failed then jsonb_build_object('ledger_id', n) end,
  case when failed then '{"code": "precondition_failed", "precondition": "covered", "message": "The balance is too low."}'::jsonb end
from calls, (select * from acta.action_executions limit 1) original;

insert into acta.state_transitions (
  tenant_id, state_key, version, execution_id, action, caller_id, from_step, to_step, patch, from_hash, to_hash, created_at)
select 'bench', state_key, version, id, 'charge_with_state', caller_id, case when version > 1 then 'charged' end, 'charged',
  data, lag(hash) over (partition by state_key order by version), hash, at
from calls, sha256(convert_to(data::text, 'UTF8')) hash where not failed;

insert into acta.agent_states (tenant_id, state_key, version, state_data, state_hash, created_at, updated_at)
select distinct on (state_key) tenant_id, state_key, version, patch, to_hash, created_at, created_at
from acta.state_transitions where state_key like 'account-%' order by state_key, version desc;

insert into acta.stats_inbox (tenant_id, action_id, outcome, finished_at, latencies_ms)
select 'bench', (select action_id from acta.action_executions limit 1), case when failed then 'refused' else 'success' end,
  max(at), array_agg(ms::double precision)
from calls group by failed, date_trunc('minute', at);

do $$ begin while acta.roll_up_stats() loop end loop; end $$;
drop table calls;
