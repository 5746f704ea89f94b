create or replace function acta.approval_request(p_expires_at timestamptz) returns jsonb
language sql stable as $$
  select jsonb_build_object(
    'expires_at', acta.iso_time(p_expires_at), 'decision', null, 'decided_by', null, 'decided_at', null, 'note', null)
$$;
