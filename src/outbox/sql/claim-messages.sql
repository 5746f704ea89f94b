-- Leases each destination's due messages, as many as this worker has room for, up to about 4 MB. By destination, p_busy
-- has how many it is sending, and p_caps an open breaker's limit on that. Gives a row for each destination with any.
create or replace function acta.claim_messages(p_busy jsonb, p_caps jsonb, p_lease_ms integer)
returns table (target json, messages json)
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off
set enable_mergejoin = off set jit = off
as $$
declare
  d acta.destinations;
  v_room integer;
  v_rows tid[];
begin
  -- If a crash took a claim back, a message that had arrived could show no attempt.
  perform acta.require_flush();
  for d in select * from acta.destinations order by name loop
    v_room := least(d.concurrency, (p_caps ->> d.name)::integer) - coalesce((p_busy ->> d.name)::integer, 0);
    continue when v_room <= 0;
    if p_caps ->> d.name is not null then
      -- Messages that always fail can open a breaker too. Oldest first, a sound one would wait a rest for each of them.
      v_rows := array(
        select ctid from acta.outbox_queue where due_at <= now() and ctid = any (array(
          select ctid from acta.outbox_queue where destination = d.name and due_at <= now() order by due_at desc limit 1000))
        order by attempts, due_at desc limit v_room for update skip locked);
    else
      v_rows := array(
        select ctid from (
          select ctid, sum(bytes) over (rows unbounded preceding) - bytes as bytes_before from (
            select ctid, bytes from acta.outbox_queue where destination = d.name and due_at <= now()
            order by due_at limit v_room for update skip locked) due) measured
        where bytes_before < 4000000);
    end if;
    continue when v_rows = '{}';
    with claimed as (
      update acta.outbox_queue
      set leased = true, attempts = attempts + 1, due_at = clock_timestamp() + p_lease_ms * interval '1 ms'
      where ctid = any (v_rows)
      returning tenant_id, message_id, attempts, earlier_attempts
    )
    select json_agg(json_build_array(
      tenant_id, message_id, claimed.attempts, earlier_attempts, execution_id, trace_id, payload::text))
    into messages
    from claimed, lateral (
      select execution_id, trace_id, payload from acta.outbox
      where tenant_id = claimed.tenant_id and message_id = claimed.message_id offset 0) message;
    continue when messages is null;
    target := json_build_object(
      'name', d.name, 'url', d.url, 'headers', d.headers, 'timeout_ms', d.timeout_ms, 'max_attempts', d.max_attempts,
      'backoff_ms', d.backoff_ms, 'concurrency', d.concurrency, 'now', acta.iso_time(clock_timestamp()),
      'secrets', array_remove(array[d.secret, case when d.old_secret_expires_at > now() then d.old_secret end], null));
    return next;
  end loop;
end
$$;
