-- Puts back executions that a group found to need approval. Each leaves its lane, so that the key's other work goes
-- on, and joins it again when approved. Its ready_at is when the request expires.
create or replace function acta.hold_for_approval(p_held acta.execution_queue[]) returns void
language plpgsql as $$
declare
  e acta.execution_queue;
begin
  perform acta.require_flush();
  foreach e in array p_held loop
    if e.lane is not null then
      insert into acta.lane_checks values (array[e.lane]);
    end if;
    if e.saga_id is not null then
      insert into acta.saga_checks values (e.tenant_id, e.saga_id);
    end if;
    if e.reply_to is not null then
      perform pg_notify(e.reply_to, jsonb_build_array(e.execution_id)::text);
    end if;
    e.approval := acta.approval_request(e.ready_at);
    e.attempts := e.attempts - 1;
    e.lane := null;
    e.reply_to := null;
    e.worker_id := null;
    e.started_at := null;
    e.finished_at := null;
    insert into acta.execution_queue select (e).*;
  end loop;
  insert into acta.feed_inbox (kind, tenant_ids, ids)
  select 'approval_request', array_agg(tenant_id), array_agg(execution_id) from unnest(p_held);
  notify action_finished;
end
$$;
