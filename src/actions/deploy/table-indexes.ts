import { sql } from 'kysely'
import type { Transaction } from './transaction.ts'

interface Index {
  name: string
  /** Quoted where needed. Null unless the index is a B-tree that starts with a plain column. */
  firstColumn: string | null
  /** Whether that column has so few values that PostgreSQL, from version 18, can skip from one to the next. */
  skips: boolean
  /** Null unless the index is partial. */
  partialRows: number | null
  predicate: string | null
}

export interface Table {
  name: string
  rows: number
  indexes: Index[]
}

/**
 * Rows are as the planner reckons them: today's pages, at the density last measured or, if there is none, at the one
 * that the column types suggest.
 */
export async function describeTable(trx: Transaction, schema?: string, name?: string): Promise<Table> {
  const { rows } = await sql<Table>`
    select format('%I.%I', n.nspname, c.relname) as name,
      (pg_relation_size(c.oid) / page.bytes * case
        when c.reltuples > 0 and c.relpages > 0 then c.reltuples / c.relpages
        else page.bytes / (
          select 28 + sum(case when attlen > 0 then attlen else 32 end)
          from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped)
      end)::float8 as rows,
      (select coalesce(json_agg(json_build_object(
          'name', ic.relname,
          'firstColumn', case when am.amname = 'btree' then quote_ident(a.attname) end,
          'skips', current_setting('server_version_num')::int >= 180000 and not exists (
            select from pg_stats s
            where (s.schemaname, s.tablename, s.attname) = (n.nspname, c.relname, a.attname)
              and s.n_distinct not between 0 and 1000),
          'predicate', pg_get_expr(i.indpred, c.oid),
          'partialRows', case when i.indpred is not null then ic.reltuples end)), '[]')
        from pg_index i join pg_class ic on ic.oid = i.indexrelid join pg_am am on am.oid = ic.relam
          left join pg_attribute a on a.attrelid = c.oid and a.attnum = i.indkey[0]
        where i.indrelid = c.oid and i.indisvalid) as indexes
    from pg_class c join pg_namespace n on n.oid = c.relnamespace,
      (select current_setting('block_size')::float8) page (bytes)
    where n.nspname = ${schema} and c.relname = ${name}`.execute(trx)
  return rows[0] as Table
}
