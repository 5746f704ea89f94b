import { type Expression, type RawBuilder, type SelectQueryBuilder, sql } from 'kysely'
import type { Database } from '../../db/database.ts'
import { estimatedBytes } from '../../db/estimated-bytes.ts'
import type { Tables } from '../../db/tables.ts'

const mostRows = 500
const mostBytes = 1_000_000
/** Few values pack as tightly as they could, so counting them in full would leave most pages nearly empty. */
const shareOfPacking = 0.2

/** Runs one read. The API passes its pool's queue, so that a slow reader holds no connection between pages. */
export type Reader = <Result>(read: (database: Database) => Promise<Result>) => Promise<Result>

export interface Scan<Table extends keyof Tables, Row> {
  /** Whole rows in order, after `last`. */
  rows(last: Row | undefined, limit: RawBuilder<number>): Expression<unknown>
  order: string[]
  /** The columns that can be large. */
  payloads: string[]
  columns(rows: SelectQueryBuilder<Tables, Table, object>): SelectQueryBuilder<Tables, Table, Row>
}

/** Keyset pages, each its own short transaction, so that a long export never holds back vacuum. */
export async function* scanPages<Table extends keyof Tables, Row>(
  read: Reader,
  tenantId: string,
  scan: Scan<Table, Row>,
): AsyncGenerator<Row[]> {
  const sizes = scan.payloads.map((column) => estimatedBytes(column, shareOfPacking))
  const bytes = sql.join(sizes, sql` + `)
  const readAfter = (last: Row | undefined, count: number): Promise<Row[]> => {
    const page = read((database) => {
      // With its limit hidden, the planner walks the index in order, whatever its statistics say.
      const hidden = scan.rows(last, sql`(select ${count}::integer)`)
      // The plain limit around that keeps the estimated cost low, or a long table would have each page JIT-compiled.
      const rows = sql`(select * from ${hidden} found order by ${sql.join(scan.order.map(sql.ref))} limit ${mostRows})`
      const fitting = sql`(
        select * from (
          select *, sum(${bytes}) over (rows between unbounded preceding and 1 preceding) as bytes_before
          from ${rows} candidates) measured
        where bytes_before is null or bytes_before < ${mostBytes})`
      const source = database.kysely.selectFrom(fitting.as('fitting'))
      return database.asTenant(tenantId, scan.columns(source as unknown as SelectQueryBuilder<Tables, Table, object>))
    })
    // It is awaited only after the page before it is written, and never if the reader leaves.
    page.catch(() => {})
    return page
  }
  let page = await readAfter(undefined, mostRows)
  while (page.length > 0) {
    const next = readAfter(page.at(-1), Math.min(mostRows, page.length * 2))
    yield page
    page = await next
  }
}
