import { type Expression, sql } from 'kysely'
import type { Page } from '../base/fields.ts'
import type { Database, Principal } from './database.ts'

const mostPageBytes = 8_000_000

export interface PageQuery<Item> {
  /** Ordered, and with no limit. */
  query: { limit(count: number): Expression<Item> }
  limit: number
  /** The columns that can be large. A page ends early once they pass 8 MB. */
  payloads: (keyof Item & string)[]
  cursorOf(item: Item): string
}

/** `reader` is a tenant's id, or an agent where the policies tell agents apart. */
export async function readPage<Item>(
  database: Database,
  reader: string | Principal,
  page: PageQuery<Item>,
): Promise<Page<Item>> {
  const { query, limit, payloads, cursorOf } = page
  const bytes = sql.join(
    payloads.map((column) => sql`coalesce(octet_length(${sql.ref(column)}::text), 0)`),
    sql` + `,
  )
  const measured = sql<Item & { found: number; bytes_before: unknown }>`
      select * from (
        select *, count(*) over ()::integer as found,
          sum(${bytes}) over (rows between unbounded preceding and 1 preceding) as bytes_before
        from ${query.limit(limit + 1)} candidates) measured
      where bytes_before is null or bytes_before < ${mostPageBytes} limit ${limit}`
  const rows = await (typeof reader === 'string'
    ? database.asTenant(reader, measured)
    : database.asAgent(reader, measured))
  const items = rows.map(({ found: _found, bytes_before: _bytes, ...item }) => item as Item)
  const last = items.at(-1)
  return { items, next_cursor: last && (rows[0]?.found ?? 0) > items.length ? cursorOf(last) : null }
}
