-- Deletes the rest of an atomic batch from the queue. The caller has taken its leader, which is the batch's lock.
create or replace function acta.take_followers(p_batch_id uuid) returns acta.execution_queue[]
language plpgsql set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
declare
  v_followers acta.execution_queue[];
begin
  with taken as (delete from acta.execution_queue queue where batch_id = p_batch_id returning queue, seq)
  select array_agg(queue order by seq) into v_followers from taken;
  return coalesce(v_followers, '{}');
end
$$;
