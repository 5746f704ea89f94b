-- Whole rows as JSON, so that a column added later is archived too. A field that exports have is written as they write
-- it. In the order of p_ids, up to about 8 MB.
create or replace function acta.archive_lines(p_tenant_id text, p_kind text, p_ids uuid[]) returns table (id uuid, line text)
language plpgsql stable
set plan_cache_mode = force_custom_plan set enable_seqscan = off set jit = off
set timezone = 'UTC' set bytea_output = hex set extra_float_digits = 1
as $$
declare
  v_rows refcursor;
  v_columns text;
  v_bytes integer := 0;
begin
  case p_kind
  when 'execution' then
    -- These are most of the work, and writing them as text is cheaper than building a jsonb.
    select string_agg(case
      when attname = 'trace_id' then $e$replace(trace_id::text, '-', '')$e$
      when attname = 'origin' then $e$coalesce(origin, 'api')$e$
      when attname = 'attempt_errors' then $e$coalesce(attempt_errors, '[]')$e$
      when attname in ('created_at', 'run_at', 'started_at', 'finished_at') then format('acta.iso_time(%I)', attname)
      else quote_ident(attname) end || ' as ' || quote_ident(attname), ', ' order by attnum)
    into v_columns from pg_attribute where attrelid = 'acta.execution_log'::regclass and attnum > 0 and not attisdropped;
    open v_rows no scroll for execute format($q$
      select wanted, row_to_json(whole) from unnest($2) wanted, lateral (
        select %s, array(
          select row(key_hash, sent_hash, input_hash)::acta.archived_key from acta.idempotency_keys where execution_id = wanted
        ) as idempotency_keys
        from acta.execution_log where tenant_id = $1 and execution_id = wanted offset 0) whole$q$, v_columns)
    using p_tenant_id, p_ids;
  when 'event' then
    open v_rows no scroll for
    select wanted, to_jsonb(whole) || jsonb_build_object(
      'trace_id', replace(trace_id::text, '-', ''), 'created_at', acta.iso_time(created_at))
    from unnest(p_ids) wanted,
      lateral (select * from acta.events where tenant_id = p_tenant_id and event_id = wanted offset 0) whole;
  when 'message' then
    open v_rows no scroll for
    select wanted, to_jsonb(whole) || jsonb_build_object(
      'trace_id', replace(trace_id::text, '-', ''), 'created_at', acta.iso_time(created_at),
      'finished_at', acta.iso_time(finished_at))
    from unnest(p_ids) wanted,
      lateral (select * from acta.outbox where tenant_id = p_tenant_id and message_id = wanted offset 0) whole;
  end case;
  while v_bytes < 8000000 loop
    fetch v_rows into id, line;
    exit when not found;
    return next;
    v_bytes := v_bytes + octet_length(line);
  end loop;
  close v_rows;
end
$$;
