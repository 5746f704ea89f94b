-- Applies a worker's check of unchecked executions. Each item holds the columns to set, and perhaps an error or
-- a gate, whose refusals p_refusals words. One that passes becomes due, and acta.release_due then puts it in its lane.
create or replace function acta.admit(p_items jsonb, p_refusals jsonb) returns void
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
  v_item jsonb;
  e acta.execution_queue;
  v_gated record;
  v_refused acta.execution_queue[];
begin
  -- Several workers may have checked the same rows. Taking turns keeps them in order.
  perform pg_advisory_xact_lock(hashtext('acta admit'), 0);
  perform acta.lock_keys(null, p_items);
  for v_item in select * from jsonb_array_elements(p_items) loop
    delete from acta.execution_queue
    where tenant_id = v_item ->> 'tenant_id' and execution_id = (v_item ->> 'execution_id')::uuid and unchecked is true
    returning * into e;
    continue when not found;
    e := jsonb_populate_record(e, v_item);
    e.status := case when e.error is null then 'pending' else 'failed' end;

    if v_item ?| array['input_hash', 'rates', 'backlog_limit'] then
      v_gated := acta.pass_gates(jsonb_build_array(v_item || '{"n": 1}'), array[e.execution_id], '{accepted}');
      if v_gated.verdicts[1] = 'replayed' then
        e.status := 'cancelled';
        e.error := jsonb_build_object(
          'code', 'duplicate', 'message', 'An earlier execution has the same idempotency key.', 'execution_id', v_gated.ids[1]);
      elsif v_gated.verdicts[1] <> 'accepted' then
        e.status := 'failed';
        e.error := p_refusals -> v_gated.verdicts[1];
      end if;
    end if;

    e.unchecked := null;
    e.idempotency_key := null;
    if e.status = 'pending' then
      e.blocked := false;
      e.ready_at := coalesce(e.run_at, now());
      insert into acta.execution_queue select (e).*;
    else
      e.finished_at := clock_timestamp();
      v_refused := v_refused || e;
    end if;
  end loop;
  if v_refused is not null then
    perform acta.finish(v_refused);
  end if;
end
$$;
