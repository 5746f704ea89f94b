-- Makes ready the executions whose wait is over. Returns the milliseconds until the next one's is, or null.
create or replace function acta.release_due() returns double precision
language plpgsql as $$
declare
  v_next timestamptz;
begin
  select ready_at into v_next from acta.execution_queue where ready_at is not null order by ready_at limit 1;
  if v_next <= now() then
    update acta.execution_queue set ready_at = null
    where ctid = any (array(
      select ctid from acta.execution_queue where ready_at <= now() order by ready_at limit 1000 for update skip locked));
    select ready_at into v_next from acta.execution_queue where ready_at is not null order by ready_at limit 1;
  end if;
  return date_part('epoch', v_next - clock_timestamp()) * 1000;
end
$$;
