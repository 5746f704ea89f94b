-- Two memories are one if all of this is equal. Metadata counts, since the same words about two customers are two facts.
create or replace function acta.memory_fingerprint(
  p_agent_id text, p_project_id uuid, p_visibility text, p_kind text, p_record_type text, p_source text, p_metadata jsonb,
  p_content text
) returns bytea
language sql stable as $$
  select sha256(convert_to(
    jsonb_build_array(p_agent_id, p_project_id, p_visibility, p_kind, p_record_type, p_source, p_metadata, p_content)::text, 'UTF8'))
$$;

grant execute on function acta.memory_fingerprint to :"tenant_role";
