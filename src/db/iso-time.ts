import { type RawBuilder, sql } from 'kysely'

/** A timestamp column as UTC text. A Date would drop the microseconds. */
export function isoTime<Text extends string | null = string>(column: string): RawBuilder<Text> {
  return sql<Text>`acta.iso_time(${sql.ref(column)})`
}
