-- For a hundred executions: ten events, ten delivered messages, one finished task and one memory.
insert into acta.events (
  event_id, trace_id, execution_id, created_at, step, tokens, tenant_id, type, agent_id, task_id, step_type, tool, action,
  input_hash, reasoning, parameters, result)
select id, id, id, at, 1, 900, 'bench', 'decision', 'agent-' || n % 20, 'task-' || n / 100, 'execute', 'charge_with_state',
  'charge_with_state', md5(n::text), 'The customer asked for it, and the balance allows it.',
  jsonb_build_object('user_id', n / 10, 'amount', 1 + n % 7), jsonb_build_object('ledger_id', n)
from pg_temp.step where n % 10 = 1;

insert into acta.feed_inbox (kind, tenant_ids, ids)
select 'event', array_agg('bench'::text), array_agg(id order by n) from pg_temp.step where n % 10 = 1 group by n / 50 order by n / 50;

insert into acta.outbox (
  message_id, execution_id, trace_id, created_at, finished_at, attempts, tenant_id, caller_id, destination, status, payload, history, reply)
select id, id, id, at, at, 1, 'bench', 'agent-' || n % 20, 'shop', 'delivered', jsonb_build_object('ledger_id', n),
  jsonb_build_array(jsonb_build_object('attempt', 1, 'started_at', acta.iso_time(at), 'duration_ms', 20, 'http_status', 200, 'error', null)),
  '{"status": 200, "body": null}'
from pg_temp.step where n % 10 = 1;

insert into acta.tasks (
  tenant_id, task_id, root_id, path, trace_id, assigner_id, assignee_id, overseers, goal, constraints, acceptance_criteria,
  priority, status, result, attempts, max_attempts, created_at, started_at, finished_at)
select 'bench', id, id, array[id], id, 'agent-0', 'agent-' || 1 + n / 100 % 19, '{agent-0}', 'Settle account ' || n / 10, '[]', '[]',
  0, 'completed', '{"settled": true}', 1, 3, at, at, at
from pg_temp.step where n % 100 = 1;

insert into acta.memories (memory_id, created_at, updated_at, tenant_id, agent_id, visibility, content)
select id, at, at, 'bench', 'agent-' || n / 100 % 20, case when n % 200 = 1 then 'team' else 'private' end,
  'Account ' || n / 10 || ' prefers to be charged monthly'
from pg_temp.step where n % 100 = 1;
