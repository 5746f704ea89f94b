-- Accepts a merge of requests, and answers for each in order. p_gates names the requests that have idempotency keys
-- or limits. p_together is atomic or saga where the items belong together, under their first execution's id.
-- Needs READ COMMITTED: the statements after the locks must see what the locks' last holder committed.
create or replace function acta.submit(p_items jsonb, p_gates jsonb, p_together text default null, p_flush boolean default true)
returns setof acta.submitted
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
  v_count constant integer := jsonb_array_length(p_items);
  v_atomic constant boolean := p_together is not distinct from 'atomic';
  v_lanes bigint[];
  v_now timestamptz;
  v_created_at text;
  v_ids uuid[];
  v_gated record;
  v_verdicts text[] := array_fill('accepted'::text, array[v_count]);
  v_waits double precision[];
  v_batch_id uuid;
  v_batch_track text;
  v_saga_id uuid;
  v_blocked_lanes bigint[];
  v_needs_claim boolean;
begin
  if p_gates <> '[]' or p_items @? '$[*].order_key' then
    -- Work that is delayed, awaits approval or follows in a saga joins its lane when it is due.
    v_lanes := array(
      select case when not item ?| array['run_at', 'approval_ms'] and (n = 1 or p_together is distinct from 'saga')
        then acta.lane(item ->> 'tenant_id', item ->> 'order_key') end
      from jsonb_array_elements(p_items) with ordinality items (item, n));
    perform acta.lock_keys(v_lanes, p_gates);
  end if;

  -- Drawn under the locks, so that time and seq both follow the order in which a lane's executions commit.
  v_now := clock_timestamp();
  v_ids := acta.new_execution_ids(v_now, v_count);
  -- A look-up has run already, under an id of its own.
  if p_items @? '$[*].execution_id' then
    v_ids := array(
      select coalesce((item ->> 'execution_id')::uuid, v_ids[n]) from jsonb_array_elements(p_items) with ordinality items (item, n));
  end if;
  if p_gates <> '[]' then
    v_gated := acta.pass_gates(p_gates, v_ids, v_verdicts);
    v_ids := v_gated.ids;
    v_verdicts := v_gated.verdicts;
    v_waits := v_gated.waits;
  end if;
  if v_atomic then
    v_batch_id := v_ids[1];
    select string_agg(distinct item ->> 'action', ' ') into v_batch_track from jsonb_array_elements(p_items) item;
  elsif p_together = 'saga' then
    v_saga_id := v_ids[1];
  end if;

  with accepted as (
    insert into acta.action_executions (
      tenant_id, execution_id, trace_id, seq, created_at, caller_id, key_id, claims, action, action_id, action_version,
      input, state_key, expected_version, order_key, priority, run_at, ready_at, origin, parent_id, reply_to, batch_id,
      saga_id, approval, lane, blocked, alone, track, status, attempts, output, error, started_at, finished_at)
    select
      tenant_id, v_ids[n], coalesce(trace_id, v_ids[n]), nextval('acta.execution_seq'), coalesce(created_at, v_now),
      caller_id, key_id, claims, action, action_id, action_version, input, state_key, expected_version, order_key, coalesce(priority, 0),
      run_at, coalesce(v_now + approval_ms * interval '1 ms', run_at), origin, parent_id, reply_to, v_batch_id, v_saga_id,
      case when approval_ms is not null then acta.approval_request(v_now + approval_ms * interval '1 ms') end, v_lanes[n],
      case
        -- A batch's followers run with its leader, and that waits until the batch heads all of its lanes.
        when v_atomic then n > 1 or cardinality(array_remove(v_lanes, null)) > 0 is true
        when v_lanes[n] is null then n > 1 and v_saga_id is not null
        else array_position(v_lanes, v_lanes[n]) < n
          or (select seq from acta.execution_queue where lane = v_lanes[n] order by seq desc limit 1) is not null
      end,
      v_atomic or alone is true, coalesce(v_batch_track, case when alone then action else '' end),
      -- A look-up arrives with its outcome.
      coalesce(status, case when approval_ms is null then 'pending' else 'awaiting_approval' end),
      (status is not null)::integer, output, error,
      created_at, case when status is not null then v_now end
    from rows from (jsonb_to_recordset(p_items) as (
      tenant_id text, trace_id uuid, caller_id text, key_id text, claims jsonb, action text, action_id integer,
      action_version integer, input jsonb, state_key text, expected_version bigint, order_key text, priority smallint,
      run_at timestamptz, origin text, parent_id uuid, alone boolean, reply_to text, status text, output jsonb,
      error jsonb, created_at timestamptz, approval_ms double precision)) with ordinality item (
      tenant_id, trace_id, caller_id, key_id, claims, action, action_id, action_version, input, state_key,
      expected_version, order_key, priority, run_at, origin, parent_id, alone, reply_to, status, output, error,
      created_at, approval_ms, n)
    where v_verdicts[n] = 'accepted'
    returning tenant_id, execution_id, lane, blocked, ready_at, alone, status, action_id, created_at, finished_at, error
  ), counted as (
    insert into acta.stats_inbox
    select tenant_id, action_id, acta.outcome_of(status, error), v_now,
      array_agg(acta.latency_ms(status, created_at, null, null, finished_at))
    from accepted where finished_at is not null group by 1, 2, 3
  ), announced as (
    insert into acta.feed_inbox (kind, tenant_ids, ids)
    select case when status = 'awaiting_approval' then 'approval_request' else 'outcome' end, array_agg(tenant_id), array_agg(execution_id)
    from accepted where status <> 'pending' group by 1
  )
  select array_agg(lane) filter (where blocked and lane is not null), bool_or(alone or ready_at is not null)
  into v_blocked_lanes, v_needs_claim
  from accepted where status in ('pending', 'awaiting_approval') having count(*) > 0;

  if found then
    -- See `News` in worker/news.ts.
    perform pg_notify('action_queue', case when v_needs_claim then '' when v_blocked_lanes is null then 'ready' else 'lanes' end);
  end if;
  if v_blocked_lanes is not null then
    insert into acta.lane_checks values (v_blocked_lanes);
  end if;
  if p_flush then
    perform acta.require_flush();
  else
    set local synchronous_commit = off;
  end if;
  v_created_at := acta.iso_time(v_now);
  return query select id, v_created_at, verdict, v_waits[n] from unnest(v_ids, v_verdicts) with ordinality answer (id, verdict, n);
end
$$;
