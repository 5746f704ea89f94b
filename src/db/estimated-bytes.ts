import { type RawBuilder, sql } from 'kysely'

/**
 * A value's size, judged from how it is stored, since measuring its text would mean reading rows that a page then
 * leaves out. A compressed value counts as `share` of the most that its method can pack into that size.
 */
export function estimatedBytes(column: string, share = 1): RawBuilder<number> {
  const value = sql.ref(column)
  const growth = (most: number): RawBuilder<number> => sql.lit(Math.ceil(most * share))
  return sql`coalesce(pg_column_size(${value})::bigint *
    case pg_column_compression(${value}) when 'lz4' then ${growth(255)} when 'pglz' then ${growth(90)} else 1 end, 0)`
}
