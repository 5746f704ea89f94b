-- Counts a call that queues nothing against its rates. Returns the seconds to wait instead, if one is used up.
create or replace function acta.spend_rate(p_tenant_id text, p_rates jsonb) returns double precision
language plpgsql as $$
declare
  v_gates constant jsonb := jsonb_build_array(jsonb_build_object('n', 1, 'tenant_id', p_tenant_id, 'rates', p_rates));
begin
  perform acta.lock_keys(null, v_gates);
  return (acta.pass_gates(v_gates, '{}', '{}')).waits[1];
end
$$;
