-- Accepts a merge of requests, and answers for each in order. Needs READ COMMITTED: the statements after the locks
-- must see what the locks' last holder committed.
create or replace function acta.submit(p_items jsonb, p_keys jsonb)
returns table (execution_id uuid, created_at text, verdict text)
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
  v_count constant integer := jsonb_array_length(p_items);
  v_lanes bigint[];
  v_now timestamptz;
  v_ids uuid[];
  v_verdicts text[] := array_fill('accepted'::text, array[v_count]);
  v_key record;
  v_holder record;
  v_blocked_lanes bigint[];
begin
  if p_keys <> '[]' or p_items @? '$[*].order_key' then
    v_lanes := array(
      select acta.lane(item ->> 'tenant_id', item ->> 'order_key') from jsonb_array_elements(p_items) item);
    perform acta.lock_keys(v_lanes || array(
      select hashtextextended(hash, 0)
      from jsonb_array_elements(p_keys) key, lateral (values (key ->> 'header'), (key ->> 'derived')) hashes (hash)));
  end if;

  -- Drawn under the locks, so that time and seq both follow the order in which a lane's executions commit.
  v_now := clock_timestamp();
  v_ids := acta.new_execution_ids(v_now, v_count);

  for v_key in
    select * from jsonb_to_recordset(p_keys) as (n integer, tenant_id text, input_hash bytea, header bytea, derived bytea)
  loop
    v_holder := acta.take_idempotency_keys(v_key.tenant_id, v_key.input_hash, v_key.header, v_key.derived, v_ids[v_key.n]);
    v_ids[v_key.n] := v_holder.execution_id;
    v_verdicts[v_key.n] := v_holder.verdict;
  end loop;

  with accepted as (
    insert into acta.action_executions (
      tenant_id, execution_id, trace_id, seq, created_at, caller_id, claims, action, action_id, action_version, input,
      state_key, expected_version, order_key, lane, blocked, alone, track, reply_to,
      status, attempts, output, error, started_at, finished_at)
    select
      tenant_id, v_ids[n], coalesce(trace_id, v_ids[n]), nextval('acta.execution_seq'), v_now, caller_id, claims,
      action, action_id, action_version, input, state_key, expected_version, order_key, v_lanes[n],
      order_key is not null and (
        array_position(v_lanes, v_lanes[n]) < n
        or (select seq from acta.execution_queue where lane = v_lanes[n] order by seq desc limit 1) is not null),
      alone is true, case when alone then action else '' end, reply_to,
      -- A look-up arrives with its outcome.
      coalesce(status, 'pending'), (status is not null)::integer, output, error,
      case when status is not null then v_now end, case when status is not null then v_now end
    from rows from (jsonb_to_recordset(p_items) as (
      tenant_id text, trace_id uuid, caller_id text, claims jsonb, action text, action_id integer,
      action_version integer, input jsonb, state_key text, expected_version bigint, order_key text, alone boolean,
      reply_to text, status text, output jsonb, error jsonb)) with ordinality item (
      tenant_id, trace_id, caller_id, claims, action, action_id, action_version, input, state_key, expected_version,
      order_key, alone, reply_to, status, output, error, n)
    where v_verdicts[n] = 'accepted'
    returning lane, blocked, status
  )
  select array_agg(lane) filter (where blocked) into v_blocked_lanes from accepted where status = 'pending' having count(*) > 0;

  if found then
    notify action_queue;
  end if;
  if v_blocked_lanes is not null then
    insert into acta.lane_checks values (v_blocked_lanes);
  end if;
  perform acta.require_flush();
  return query select id, (select acta.iso_time(v_now)), answer from unnest(v_ids, v_verdicts) answers (id, answer);
end
$$;
