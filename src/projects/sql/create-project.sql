-- Makes a project, with the calling agent as its owner. No policy could admit that first member.
create or replace function acta.create_project(p_name text) returns acta.projects
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  v_project acta.projects;
begin
  insert into acta.projects (tenant_id, project_id, name, created_by)
  values (current_setting('acta.tenant_id'), (acta.new_execution_ids(now(), 1))[1], p_name, current_setting('acta.agent_id'))
  returning * into v_project;
  insert into acta.project_members (tenant_id, project_id, agent_id, role)
  values (v_project.tenant_id, v_project.project_id, v_project.created_by, 'owner');
  return v_project;
end
$$;

grant execute on function acta.create_project to :"tenant_role";
