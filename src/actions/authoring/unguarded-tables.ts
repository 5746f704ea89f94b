import { sql } from 'kysely'
import type { Database } from '../../db/database.ts'

export interface TouchedTable {
  /** Qualified and quoted. */
  name: string
  /** False for a materialized view or a foreign table, which cannot have policies. */
  securable: boolean
  row_secured: boolean
  /** The permissive policies that apply to the action role. */
  policies: string[]
  /** Those of them that let it past the tenant. */
  open_policies: string[]
  /** The views through which actions reach it with the view owner's rights, and so not under the role's policies. */
  owner_views: string[]
  /** Each column's type, or for a domain the type beneath it. */
  columns: Record<string, string>
}

/** The tables that actions touch and on which no policy holds them to `app.tenant_id`. */
export async function findUnguardedTables(database: Database): Promise<TouchedTable[]> {
  return (await findTouchedTables(database)).filter((table) => !isGuarded(table) || table.owner_views.length > 0)
}

export const isGuarded = ({ row_secured, policies, open_policies }: TouchedTable): boolean =>
  row_secured && policies.length > 0 && open_policies.length === 0

/** Goes by the action role's privileges, which also cover what triggers, functions and older versions use. */
export async function findTouchedTables({ kysely }: Database): Promise<TouchedTable[]> {
  const { rows } = await sql<TouchedTable>`
    with recursive relation as (
      select c.oid, c.relkind, c.relrowsecurity, format('%I.%I', n.nspname, c.relname) as name,
        exists (
          select from pg_options_to_table(c.reloptions)
          where case when option_name = 'security_invoker' then option_value::boolean end
        ) as invoker
      from pg_class c join pg_namespace n on n.oid = c.relnamespace
      where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^(pg_.*|information_schema|acta|acta_actions)$'
        and not exists (select from pg_depend where classid = c.tableoid and objid = c.oid and deptype = 'e')
    ), touched (oid, owner_view) as (
      select oid, null::text collate "C" from relation, acta.installation
      where has_any_column_privilege(action_role::name, oid, 'select, insert, update')
        or has_table_privilege(action_role::name, oid, 'delete')
      union
      select d.refobjid, case when not v.invoker then v.name end
      from touched join relation v using (oid)
        join pg_rewrite r on r.ev_class = v.oid
        join pg_depend d on d.classid = r.tableoid and d.objid = r.oid and d.refclassid = 'pg_class'::regclass
      where v.relkind = 'v' and d.refobjid <> v.oid
    ), policy as (
      select p.polrelid, p.polname::text, p.polpermissive, command,
        concat(
          pg_get_expr(case when command = 'a' then coalesce(p.polwithcheck, p.polqual) else p.polqual end, p.polrelid),
          (
            select string_agg(concat(f.prosrc, pg_get_function_sqlbody(f.oid)), ' ')
            from pg_depend d join pg_proc f on d.refclassid = f.tableoid and d.refobjid = f.oid
            where d.classid = p.tableoid and d.objid = p.oid
          )
        ) ilike '%app.tenant\\_id%' as reads_tenant
      from pg_policy p, acta.installation, unnest('{r,a,w,d}'::"char"[]) as command
      where p.polcmd in (command, '*') and exists (
        select from unnest(p.polroles) as covered
        where case when covered = 0 then true else pg_has_role(action_role::name, covered, 'usage') end
      )
    )
    select t.name, t.relkind in ('r', 'p') as securable, t.relrowsecurity as row_secured,
      array(select distinct polname from policy where polrelid = t.oid and polpermissive order by 1) as policies,
      array(
        select distinct polname from policy p
        where polrelid = t.oid and polpermissive and not reads_tenant and not exists (
          select from policy where polrelid = t.oid and command = p.command and not polpermissive and reads_tenant
        )
        order by 1
      ) as open_policies,
      array(select owner_view from touched where oid = t.oid and owner_view is not null order by 1) as owner_views,
      (
        select coalesce(json_object_agg(attname, format_type(coalesce(nullif(typbasetype, 0), y.oid), null)), '{}')
        from pg_attribute join pg_type y on y.oid = atttypid where attrelid = t.oid and attnum > 0
      ) as columns
    from relation t
    where t.relkind <> 'v' and t.oid in (select oid from touched)
    order by t.name`.execute(kysely)
  return rows
}
