-- Stores the results of attempts, and queues the handlers of the messages that end. Repeating it changes nothing.
-- A failure counts only under its own lease. A success counts from a late worker too, and for a message that was
-- withdrawn in flight, since it did arrive.
create or replace function acta.settle_messages(p_results json) returns void
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
  r record;
  v_attempts integer;
  v_has_handlers boolean;
begin
  perform acta.require_flush();
  for r in
    select * from json_to_recordset(p_results) result (
      tenant_id text, message_id uuid, attempt integer, status text, delay_ms double precision, entry jsonb, reply jsonb)
  loop
    if r.status = 'pending' then
      update acta.outbox_queue set leased = false, due_at = clock_timestamp() + r.delay_ms * interval '1 ms'
      where tenant_id = r.tenant_id and message_id = r.message_id and leased and attempts = r.attempt
      returning attempts into v_attempts;
    else
      delete from acta.outbox_queue
      where tenant_id = r.tenant_id and message_id = r.message_id
        and (r.status = 'delivered' or (leased and attempts = r.attempt))
      returning attempts into v_attempts;
    end if;

    update acta.outbox set
      status = case when v_attempts is not null or r.status = 'delivered' then r.status else status end,
      finished_at = case when r.status = 'pending' then finished_at else clock_timestamp() end,
      attempts = coalesce(v_attempts, attempts),
      history = case when history -> 19 is null then history else history - 0 end || r.entry,
      reply = r.reply
    where tenant_id = r.tenant_id and message_id = r.message_id
      and (v_attempts is not null or (status || '' = 'withdrawn' and not history @> jsonb_build_array(r.entry)))
    returning handlers is not null and status in ('delivered', 'dead') into v_has_handlers;
    if v_has_handlers then
      perform acta.queue_handler(r.tenant_id, r.message_id);
    end if;
  end loop;
end
$$;
