import { sql } from 'kysely'
import { UserError } from '../../base/user-error.ts'
import { attempt, type Transaction } from './transaction.ts'

export interface Relation {
  oid: number
  /** Qualified and quoted. */
  name: string
  schema: string
  kind: 'table' | 'view' | 'sequence'
  /** A view that reads its tables with the rights of whoever queries it. */
  invoker: boolean
  row_secured: boolean
  /** The commands that some permissive policy opens to the action role. */
  policies: string[]
  /** What its view definition, policies, defaults and checks use. */
  uses: { via: 'view' | 'policy' | 'default' | 'check'; kind: 'relation' | 'function'; oid: number }[]
}

export interface Routine {
  /** With its argument types. */
  name: string
  schema: string
  volatile: boolean
}

export interface Type {
  oid: number
  schema: string
  base: string
  cast: string
  isArray: boolean
}

export async function findRelationOid(trx: Transaction, name: string): Promise<number | undefined> {
  const { rows } = await attempt(trx, () =>
    sql<{ oid: number | null }>`select to_regclass(${name})::oid as oid`.execute(trx),
  )
  return rows[0]?.oid ?? undefined
}

export async function readRelation(trx: Transaction, oid: number, role: string): Promise<Relation> {
  const { rows } = await sql<Relation>`
    select c.oid, format('%I.%I', n.nspname, c.relname) as name, n.nspname as schema,
      case c.relkind when 'v' then 'view' when 'S' then 'sequence' else 'table' end as kind,
      exists (
        select from pg_options_to_table(c.reloptions)
        where case when option_name = 'security_invoker' then option_value::boolean end
      ) as invoker,
      c.relrowsecurity as row_secured,
      array(
        select case p.polcmd when 'r' then 'select' when 'a' then 'insert' when 'w' then 'update'
          when 'd' then 'delete' else 'all' end
        from pg_policy p, unnest(p.polroles) as covered
        where p.polrelid = c.oid and p.polpermissive
          and case when covered = 0 then true else pg_has_role(${role}::name, covered, 'usage') end
      ) as policies,
      (
        select coalesce(jsonb_agg(distinct jsonb_build_object('via', part.via, 'oid', d.refobjid::bigint,
          'kind', case d.refclassid when 'pg_class'::regclass then 'relation' else 'function' end)), '[]')
        from (
          select 'view', tableoid, oid from pg_rewrite where ev_class = c.oid and c.relkind = 'v'
          union all select 'policy', tableoid, oid from pg_policy where polrelid = c.oid and c.relrowsecurity
            and exists (select from unnest(polroles) as covered
              where case when covered = 0 then true else pg_has_role(${role}::name, covered, 'usage') end)
          union all select 'default', tableoid, oid from pg_attrdef where adrelid = c.oid
          union all select 'check', tableoid, oid from pg_constraint where conrelid = c.oid and contype = 'c'
        ) part (via, classid, objid)
        join pg_depend d using (classid, objid)
        where d.refclassid = 'pg_proc'::regclass or (d.refclassid = 'pg_class'::regclass and d.refobjid <> c.oid)
      ) as uses
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.oid = ${oid}`.execute(trx)
  return rows[0] as Relation
}

/** Every overload of a name, or the one function with an OID. */
export async function findRoutines(trx: Transaction, name: string | number, schema?: string): Promise<Routine[]> {
  const inSchema = schema === undefined ? sql`pg_function_is_visible(p.oid)` : sql`n.nspname = ${schema}`
  const { rows } = await sql<Routine>`
    select format('%I.%I(%s)', n.nspname, p.proname, oidvectortypes(p.proargtypes)) as name, n.nspname as schema,
      p.provolatile = 'v' as volatile
    from pg_proc p join pg_namespace n on n.oid = p.pronamespace
    where ${typeof name === 'number' ? sql`p.oid = ${name}` : sql`p.proname = ${name} and ${inSchema}`}`.execute(trx)
  return rows
}

/** The names of operators that run SQL or a procedural language. */
export async function findCustomOperators(trx: Transaction): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`
    select distinct o.oprname as name
    from pg_operator o join pg_proc p on p.oid = o.oprcode join pg_language l on l.oid = p.prolang
    where o.oprnamespace <> 'pg_catalog'::regnamespace and l.lanname not in ('c', 'internal')`.execute(trx)
  return rows.map(({ name }) => name)
}

/** Takes a type's name or OID. format_type with -1 spells `char` and `bit` so that they do not mean a length of 1. */
export async function findType(trx: Transaction, name: string): Promise<Type> {
  const query = sql<Type>`
    with recursive chain (oid, depth, is_array, limited) as (
      select ${name}::regtype::oid, 0, false, false
      union all
      select case when t.typtype = 'd' then t.typbasetype else t.typelem end, depth + 1,
        is_array or t.typtype <> 'd', limited or t.typtypmod <> -1
      from chain join pg_type t using (oid)
      where t.typtype = 'd' or (t.typcategory = 'A' and not is_array)
    )
    select base.oid, n.nspname as schema, format_type(base.oid, -1) as base, is_array as "isArray",
      format_type(case when limited then base.oid else ${name}::regtype::oid end, -1) as cast
    from chain join pg_type t using (oid) join pg_namespace n on n.oid = t.typnamespace,
      lateral (select case when is_array then t.typarray else t.oid end) base (oid)
    order by depth desc limit 1`
  const { rows } = await attempt(trx, () => query.execute(trx))
  if (rows[0]) return rows[0]
  throw new UserError(`There is no type ${name}.`)
}
