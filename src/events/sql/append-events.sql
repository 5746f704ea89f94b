-- Appends a JSON array of up to 4,095 events in the caller's transaction, and answers for each in order.
-- Ids ascend in the order given. Raises unique_violation if an idempotency key was used for something else.
create or replace function acta.append_events(p_events jsonb)
returns table (id uuid, trace text, created text, hash text, replayed boolean)
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  v_now constant timestamptz := clock_timestamp();
  v_ids constant uuid[] := acta.new_execution_ids(v_now, jsonb_array_length(p_events));
  v_events acta.events[];
  v_mismatch boolean;
begin
  perform acta.require_flush();
  select array_agg(jsonb_populate_record(null::acta.events, sent || jsonb_build_object(
    'event_id', v_ids[n],
    'created_at', v_now,
    'trace_id', coalesce(sent ->> 'trace_id', v_ids[n]::text),
    'input_hash', coalesce(sent ->> 'input_hash', encode(sha256(convert_to(nullif(sent -> 'parameters', 'null')::text, 'UTF8')), 'hex')),
    -- A repeat may come in another trace, or with another of the agent's keys.
    'sent_hash', case when sent ? 'idempotency_key' then sha256(convert_to((sent - '{trace_id,key_id,action}'::text[])::text, 'UTF8')) end
  )) order by n) into v_events
  from jsonb_array_elements(p_events) with ordinality item (sent, n);

  with appended as (
    -- Keys are taken in one order, so that two callers cannot deadlock.
    insert into acta.events select * from unnest(v_events) order by tenant_id, agent_id, idempotency_key, event_id
    on conflict (tenant_id, agent_id, idempotency_key) where idempotency_key is not null do nothing
    returning tenant_id, event_id
  )
  insert into acta.feed_inbox (kind, tenant_ids, ids)
  select 'event', array_agg(tenant_id order by event_id), array_agg(event_id order by event_id) from appended having count(*) > 0;
  notify event_appended;

  for id, trace, created, hash, replayed, v_mismatch in
    select
      coalesce(kept.event_id, sent.event_id), replace(coalesce(kept.trace_id, sent.trace_id)::text, '-', ''),
      acta.iso_time(coalesce(kept.created_at, sent.created_at)), sent.input_hash,
      coalesce(kept.event_id <> sent.event_id, false), kept.sent_hash <> sent.sent_hash
    from unnest(v_events) sent left join lateral (
      select e.event_id, e.trace_id, e.created_at, e.sent_hash from acta.events e
      where e.tenant_id = sent.tenant_id and e.agent_id = sent.agent_id and e.idempotency_key = sent.idempotency_key limit 1
    ) kept on true
    order by sent.event_id
  loop
    if v_mismatch then
      raise unique_violation using message = 'An idempotency key was used for another event.', constraint = 'events_idempotency';
    end if;
    return next;
  end loop;
end
$$;
