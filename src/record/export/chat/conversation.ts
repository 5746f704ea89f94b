import { type RawBuilder, sql } from 'kysely'
import { lowestId } from '../../../base/fields.ts'
import type { Database } from '../../../db/database.ts'
import type { Execution } from '../../../executions/execution.ts'
import { maskExecutions } from '../../../executions/mask.ts'
import type { ExportFilters } from '../filters.ts'
import { scanPages } from '../pages.ts'
import { executionColumns } from '../read-records.ts'
import type { Turn } from './line.ts'

/** A conversation, or the next part of a long one. */
export interface Stretch {
  task_id: string | null
  trace_id: string
  turns: Turn[]
}

export type Group<Row> = [key: string, rows: Row[]]

/** Holds back each page's last group, so that only a conversation longer than a page is ever split. */
export async function* grouped<Row>(
  pages: AsyncIterable<Row[]>,
  keyOf: (row: Row) => string,
): AsyncGenerator<Group<Row>[]> {
  let held: Group<Row> | undefined
  for await (const page of pages) {
    const groups = held ? [held] : []
    for (const row of page) {
      const last = groups.at(-1)
      if (last?.[0] === keyOf(row)) last[1].push(row)
      else groups.push([keyOf(row), [row]])
    }
    held = groups.length > 1 ? groups.pop() : undefined
    yield groups
  }
  if (held) yield [held]
}

/** The groups for whose `key` a condition holds. */
export async function having<Row>(
  database: Database,
  tenantId: string,
  groups: Group<Row>[],
  condition: RawBuilder<unknown>,
): Promise<Group<Row>[]> {
  const keys = groups.map(([key]) => key)
  const query = sql<{ key: string }>`select key from unnest(${keys}::text[]) key where ${condition}`
  const kept = new Set((await database.asTenant(tenantId, query)).map(({ key }) => key))
  return groups.filter(([key]) => kept.has(key))
}

export const isFiltered = ({ action, created_after, created_before }: ExportFilters): boolean =>
  Boolean(action ?? created_after ?? created_before)

export const resultOf = ({ output, error }: Execution): unknown => (error ? { error } : output)

export async function readMasked(database: Database, tenantId: string, ids: string[]): Promise<Execution[]> {
  const found: Execution[] = []
  if (ids.length === 0) return found
  const pages = scanPages<'acta.action_executions', Execution>((use) => use(database), tenantId, {
    ...executionColumns,
    order: ['execution_id'],
    rows: (last, limit) => sql`(
      select found.* from (select distinct id from unnest(${ids}::uuid[]) id where id > ${last?.execution_id ?? lowestId}) wanted,
        lateral (select * from acta.action_executions where execution_id = id limit 1) found
      order by id limit ${limit})`,
  })
  for await (const page of pages) found.push(...(await maskExecutions(database, tenantId, page)))
  return found
}
