-- Carries out merged writes, and records the events of those that took effect. A reply that came too late to be acted
-- on still cost its tokens, which its `unused` event records.
create or replace function acta.advance_tasks(p_writes jsonb) returns setof jsonb
language plpgsql set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  v_write jsonb;
  v_standing jsonb;
  v_events jsonb[] := '{}';
begin
  for v_write in select jsonb_array_elements(p_writes) loop
    v_standing := acta.advance_task(v_write);
    v_events := v_events || array(select jsonb_array_elements(
      v_write -> case v_standing ->> 'verdict' when 'done' then 'events' when 'interrupted' then 'unused' end));
    return next v_standing;
  end loop;
  for v_from in 1 .. cardinality(v_events) by 4000 loop
    perform from acta.append_events(to_jsonb(v_events[v_from : v_from + 3999]));
  end loop;
  perform acta.require_flush();
end
$$;
