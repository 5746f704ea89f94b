-- For a group that takes its members with no claim before it. The settings pin the plans, as those of acta.claim do.
create or replace procedure acta.check_lanes()
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
set jit = off
as $$
begin
  if acta.promote_heads() then
    notify action_queue;
  end if;
end
$$;
