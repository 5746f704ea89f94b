-- Which of these executions, events or messages may go. Asked before they are archived, and again as they are deleted.
create or replace function acta.expired_ids(p_tenant_id text, p_kind text, p_ids uuid[]) returns uuid[]
language plpgsql stable set plan_cache_mode = force_custom_plan set enable_seqscan = off set jit = off as $$
declare
  v_cutoff constant timestamptz := acta.retention_cutoff(p_tenant_id);
begin
  case p_kind
  when 'execution' then
    return array(select * from acta.expired_executions(p_tenant_id, p_ids) order by 1);
  when 'event' then
    return array(
      select id from unnest(p_ids) id, lateral (
        select created_at, execution_id from acta.events where tenant_id = p_tenant_id and event_id = id offset 0) event
      where created_at < v_cutoff and not exists (
        select from acta.execution_queue where tenant_id = p_tenant_id and execution_id = event.execution_id offset 0)
      except select * from acta.unread_ids(p_tenant_id)
      order by 1);
  when 'message' then
    return array(
      select id from unnest(p_ids) id, lateral (
        select status, finished_at from acta.outbox where tenant_id = p_tenant_id and message_id = id offset 0) message
      where status in ('delivered', 'withdrawn') and finished_at < v_cutoff
      order by 1);
  end case;
end
$$;
