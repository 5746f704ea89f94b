import { type RawBuilder, type SqlBool, sql } from 'kysely'
import type { Database } from './database.ts'

export type Condition = RawBuilder<SqlBool>

/** How many rows of an index a search tries at a time. */
export const windowRows = 5000

export interface Place {
  /** The column that orders the list: a UUIDv7. */
  id: string
  /** The column before the id in the index to read, where the planner must not take another. */
  prefix?: string
  order?: 'asc' | 'desc'
  cursor?: string
}

export interface Search extends Place {
  table: string
  /** Each has an index that ends with the id. */
  indexed: Condition[]
  others: Condition[]
  /** Limits on the id, which every such index serves. */
  range?: Condition[]
  /** A policy may hide most of what the indexes find. */
  isGuarded?: boolean
}

export interface Window {
  /** A subquery of the table's rows that match. */
  rows: RawBuilder<never>
  /** The cursor at which the window ends, unless it reaches the end of the list. */
  edge: string | undefined
}

export const allOf = (conditions: Condition[]): Condition => sql`${sql.join([sql`true`, ...conditions], sql` and `)}`

export function equalTo(values: Record<string, string | undefined>): Condition[] {
  return Object.entries(values).flatMap(([column, value]) =>
    value === undefined ? [] : sql<SqlBool>`${sql.ref(column)} = ${value}`,
  )
}

export function createdWithin(id: string, after: string | undefined, before: string | undefined): Condition[] {
  // The subqueries hide the times from the planner, which reads the whole table if it expects no row to match.
  const idAt = (time: string, filler: string): RawBuilder<string> =>
    sql`(select rpad(acta.id_prefix(${time}), 32, ${filler})::uuid)`
  const range: Condition[] = []
  if (after) range.push(sql`${sql.ref(id)} >= ${idAt(after, '0')} and created_at >= (select ${after}::timestamptz)`)
  if (before) range.push(sql`${sql.ref(id)} <= ${idAt(before, 'f')} and created_at < (select ${before}::timestamptz)`)
  return range
}

/** From the cursor up to the edge. */
export function between({ id, order = 'desc', cursor }: Place, edge?: string): Condition {
  const [past, within] = order === 'desc' ? [sql`<`, sql`>=`] : [sql`>`, sql`<=`]
  const bounds: Condition[] = []
  if (cursor) bounds.push(sql`${sql.ref(id)} ${past} ${cursor}`)
  if (edge) bounds.push(sql`${sql.ref(id)} ${within} ${edge}`)
  return allOf(bounds)
}

export function ordered({ prefix, id, order = 'desc' }: Place): RawBuilder<unknown> {
  const columns = prefix ? [prefix, id] : [id]
  return sql`order by ${sql.join(columns.map((column) => sql`${sql.ref(column)} ${sql.raw(order)}`))}`
}

/** Where a window on these rows ends, or null. Only the id's time is kept, since that row may be another agent's. */
export function edgeOf(table: string, leading: Condition, place: Place): RawBuilder<string | null> {
  return sql`(
    select rpad(left(replace(id::text, '-', ''), 12), 32, ${place.order === 'asc' ? 'f' : '0'})::uuid from (
      select ${sql.ref(place.id)} as id from ${sql.table(table)} where ${leading} and ${between(place)}
      ${ordered(place)} offset ${sql.lit(windowRows - 1)} limit 1) last)`
}

/** The offset keeps later conditions out of this plan, which could otherwise take a longer index for them. */
export function rowsUpTo(table: string, leading: Condition, place: Place, edge: string | undefined): RawBuilder<never> {
  return sql`(select * from ${sql.table(table)} where ${leading} and ${between(place, edge)} ${ordered(place)} offset 0)`
}

/**
 * The next stretch of a search, which costs the same however large the table is. Where one index does not answer it,
 * the index whose window reaches furthest leads, and the other conditions are tried on its rows.
 */
export async function openWindow(database: Database, tenantId: string, search: Search): Promise<Window> {
  const { table, indexed, others, range = [], isGuarded, order } = search
  const leadingWith = (conditions: Condition[]): Condition =>
    allOf([sql`tenant_id = ${tenantId}`, ...range, ...conditions])
  if (indexed.length <= 1 && others.length === 0 && !isGuarded) {
    const where = sql`${leadingWith(indexed)} and ${between(search)}`
    return { rows: sql`(select * from ${sql.table(table)} where ${where})`, edge: undefined }
  }

  const leads = indexed.length > 0 ? indexed.map((condition) => leadingWith([condition])) : [leadingWith([])]
  const edges = sql.join(leads.map((lead) => edgeOf(table, lead, search)))
  // Read first: rows that arrive before the window is read then only widen it.
  const [furthest] = await database.asEngine(sql<{ edge: string | null; at: number }>`
    select edge, n::integer - 1 as at from unnest(array[${edges}]) with ordinality edges (edge, n)
    order by edge ${order === 'asc' ? sql`desc` : sql`asc`} nulls first, n limit 1`)
  const { at = 0, edge = null } = furthest ?? {}
  const scanned = rowsUpTo(table, leads[at] as Condition, search, edge ?? undefined)
  return {
    rows: sql`(select * from ${scanned} scanned where ${allOf([...indexed.toSpliced(at, 1), ...others])})`,
    edge: edge ?? undefined,
  }
}
