-- Over a state's patches in the order of their versions, this gives the state's data.
create or replace aggregate acta.merge_patches(jsonb) (sfunc = pg_catalog.jsonb_concat, stype = jsonb);
grant execute on function acta.merge_patches to :"tenant_role";
