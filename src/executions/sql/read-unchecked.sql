-- The oldest executions whose input is still to be checked, up to about 8 MB of them. A follow-up takes its trace, key
-- and claims from its parent, which committed with it.
create or replace function acta.read_unchecked()
returns table (
  tenant_id text, execution_id uuid, action_id integer, input text, caller_id text, idempotency_key text,
  key_id text, claims jsonb, trace_id uuid, depth integer, rate_limit jsonb, backlog_limit integer, is_limited boolean,
  origin text)
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
declare
  e acta.execution_queue;
  parent record;
  v_bytes integer := 0;
begin
  for e in select * from acta.execution_queue where unchecked order by seq limit 500 loop
    select log.key_id, log.claims, log.trace_id, log.depth into parent from acta.execution_log log
    where e.origin in ('chain', 'outbox') and log.tenant_id = e.tenant_id and log.execution_id = e.parent_id;
    tenant_id := e.tenant_id;
    execution_id := e.execution_id;
    action_id := e.action_id;
    origin := e.origin;
    input := e.input;
    caller_id := e.caller_id;
    idempotency_key := e.idempotency_key;
    key_id := coalesce(parent.key_id, e.key_id);
    claims := coalesce(parent.claims, e.claims, '{}');
    trace_id := coalesce(parent.trace_id, e.trace_id);
    depth := coalesce(parent.depth + 1, 0);
    -- A key makes its own schedules, so their runs count as its calls.
    is_limited := e.origin = 'schedule';
    select agent.rate_limit, tenant.backlog_limit into rate_limit, backlog_limit
    from acta.agents agent join acta.tenants tenant using (tenant_id)
    where is_limited and agent.tenant_id = e.tenant_id and agent.agent_id = e.caller_id;
    return next;
    v_bytes := v_bytes + octet_length(input);
    exit when v_bytes > 8000000;
  end loop;
end
$$;
