-- From when an execution was free to run until it finished. A delay that was asked for, or an approver's, is not Acta's
-- time. Null for what was cancelled or never approved.
create or replace function acta.latency_ms(
  p_status text, p_created_at timestamptz, p_run_at timestamptz, p_approval jsonb, p_finished_at timestamptz)
returns double precision
language sql stable as $$
  select case when p_status <> 'cancelled' and (p_approval is null or p_approval ->> 'decision' = 'approved') then
    greatest(0, 1000 * date_part('epoch',
      p_finished_at - greatest(p_created_at, p_run_at, (p_approval ->> 'decided_at')::timestamptz))) end
$$;
