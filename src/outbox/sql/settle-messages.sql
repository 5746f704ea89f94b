-- Stores the results of attempts, and queues the handlers of the messages that end. Repeating it changes nothing.
-- A failure counts only under its own lease. A success counts from a late worker too, and for a message that was
-- withdrawn or given up on meanwhile, since it did arrive.
create or replace function acta.settle_messages(p_results json) returns void
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off
set enable_mergejoin = off set jit = off
as $$
declare
  v_left record;
begin
  perform acta.require_flush();
  for v_left in
    with result as materialized (
      -- A worker that lost a lease and took it again has two results, of which this one counts.
      select distinct on (message_id) * from json_to_recordset(p_results) given (
        tenant_id text, message_id uuid, attempt integer, status text, delay_ms double precision, entry jsonb, reply jsonb)
      order by message_id, status = 'delivered' desc, attempt desc
    ), put_off as (
      update acta.outbox_queue q set leased = false, due_at = clock_timestamp() + r.delay_ms * interval '1 ms'
      from result r
      where r.status = 'pending' and q.tenant_id = r.tenant_id and q.message_id = r.message_id
        and q.leased and q.attempts = r.attempt
      returning q.message_id
    ), removed as (
      delete from acta.outbox_queue q using result r
      where r.status <> 'pending' and q.tenant_id = r.tenant_id and q.message_id = r.message_id
        and (r.status = 'delivered' or (q.leased and q.attempts = r.attempt))
      returning q.message_id
    ), judged as materialized (
      select *, message_id in (select * from put_off union all select * from removed) as was_queued from result
    ), recorded as (
      update acta.outbox m set
        status = r.status, finished_at = case when r.status <> 'pending' then clock_timestamp() end,
        attempts = greatest(m.attempts, r.attempt), reply = r.reply,
        history = case when m.history -> 19 is null then m.history else m.history - 0 end || r.entry
      from judged r
      where r.was_queued and m.tenant_id = r.tenant_id and m.message_id = r.message_id
      returning r.*, m.handlers is not null as has_handlers
    )
    select * from recorded where has_handlers and status <> 'pending'
    union all
    select *, false from judged where not was_queued
  loop
    -- In a statement of its own, which sees a withdrawal that the one above had to wait for.
    if not v_left.was_queued then
      update acta.outbox set
        status = case when v_left.status = 'delivered' then 'delivered' else status end,
        reply = v_left.reply, history = case when history -> 19 is null then history else history - 0 end || v_left.entry
      where tenant_id = v_left.tenant_id and message_id = v_left.message_id
        and (status = 'withdrawn' or (status = 'dead' and v_left.status = 'delivered'))
        and not history @> jsonb_build_array(v_left.entry);
      continue when not found or v_left.status <> 'delivered';
    end if;
    perform acta.queue_handler(v_left.tenant_id, v_left.message_id);
  end loop;
end
$$;
