create or replace function acta.finish_cancelled(p_taken acta.execution_queue[], p_code text, p_message text)
returns void
language plpgsql as $$
declare
  e acta.execution_queue;
begin
  for i in 1..cardinality(p_taken) loop
    e := p_taken[i];
    e.status := 'cancelled';
    e.error := jsonb_build_object('code', p_code, 'message', p_message);
    e.finished_at := clock_timestamp();
    p_taken[i] := e;
  end loop;
  if acta.finish(p_taken) is not null then
    notify action_queue;
  end if;
end
$$;
