-- Decides, in order, the requests that have idempotency keys or limits. The caller holds their locks. A replay creates
-- nothing, so no limit refuses or counts it. `waits` gives the seconds until a rate allows a refused request.
create or replace function acta.pass_gates(
  p_gates jsonb, inout ids uuid[], inout verdicts text[], out waits double precision[])
language plpgsql as $$
declare
  g record;
  v_backlogs jsonb := '{}';
  v_backlog integer;
  v_refusal text;
  v_holder record;
begin
  for g in
    select * from jsonb_array_elements(p_gates) gates (gate),
      jsonb_to_record(gate) as fields (n integer, tenant_id text, rates jsonb, backlog_limit integer)
  loop
    v_refusal := null;
    if g.backlog_limit is not null then
      v_backlog := v_backlogs ->> g.tenant_id;
      if v_backlog is null then
        select count(*) into v_backlog
        from (select from acta.execution_queue where tenant_id = g.tenant_id order by execution_id limit g.backlog_limit) unfinished;
      end if;
      v_refusal := case when v_backlog >= g.backlog_limit then 'backlog_full' end;
    end if;
    if g.rates is not null then
      waits[g.n] := acta.rate_wait(g.tenant_id, g.rates);
      v_refusal := case when waits[g.n] is not null then 'rate_limited' else v_refusal end;
    end if;

    verdicts[g.n] := coalesce(v_refusal, 'accepted');
    if g.gate ? 'input_hash' then
      v_holder := acta.take_idempotency_keys(g.gate, case when v_refusal is null then ids[g.n] end);
      ids[g.n] := v_holder.execution_id;
      verdicts[g.n] := coalesce(v_holder.verdict, v_refusal);
    end if;

    if verdicts[g.n] = 'accepted' and g.rates is not null then
      perform acta.count_call(g.tenant_id, g.rates);
    end if;
    if g.backlog_limit is not null then
      v_backlogs := v_backlogs || jsonb_build_object(g.tenant_id, v_backlog + (verdicts[g.n] = 'accepted')::integer);
    end if;
  end loop;
end
$$;
