-- Accepts all of an atomic batch or a saga, or none of it. The verdicts are returned either way.
create or replace function acta.submit_together(p_items jsonb, p_gates jsonb, p_together text, p_may_accept boolean)
returns setof acta.submitted
language plpgsql as $$
declare
  v_answers acta.submitted[];
begin
  begin
    v_answers := array(select answer from acta.submit(p_items, p_gates, p_together) answer);
    if not p_may_accept or exists (select from unnest(v_answers) where verdict <> 'accepted') then
      raise sqlstate 'AC998';
    end if;
  exception when sqlstate 'AC998' then
    null;
  end;
  return query select * from unnest(v_answers);
end
$$;
