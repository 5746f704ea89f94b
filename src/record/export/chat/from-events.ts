import { sql } from 'kysely'
import type { Database } from '../../../db/database.ts'
import type { ActaEvent } from '../../../events/event.ts'
import { type ExportFilters, matching } from '../filters.ts'
import { maskEventGroups } from '../mask-events.ts'
import { type Reader, scanPages } from '../pages.ts'
import { eventColumns } from '../read-records.ts'
import { type Group, grouped, having, isFiltered, readMasked, resultOf, type Stretch } from './conversation.ts'

/** Each task's events, or those of each trace that belong to no task. */
export async function* recordedConversations(
  read: Reader,
  tenantId: string,
  filters: ExportFilters,
  by: 'task_id' | 'trace_id',
): AsyncGenerator<Stretch[]> {
  const column = sql.ref(by)
  const pages = scanPages<'acta.events', ActaEvent>(read, tenantId, {
    ...eventColumns,
    order: [by, 'event_id'],
    rows: (last, limit) => sql`(
      select * from acta.events
      where ${last ? sql`(${column}, event_id) > (${last[by]}, ${last.event_id})` : sql`${column} is not null`}
      order by ${column}, event_id limit ${limit})`,
  })
  const isTurn = ({ type, task_id }: ActaEvent): boolean =>
    (type === 'decision' || type === 'message') && (by === 'task_id' || task_id === null)
  // The offsets keep each test to its conversation's own index entries.
  const hasMatch = sql`exists (
    select from (select * from acta.events where ${column} = ${sql.raw(by === 'task_id' ? 'key' : 'key::uuid')} offset 0) own
    where ${matching({ ...filters, action: undefined }, 'event_id')}
      and ${filters.action ? sql`${filters.action} in (action, tool)` : true} offset 0)`
  for await (const page of grouped(pages, (event) => event[by] as string)) {
    const found = page.map(([key, rows]): Group<ActaEvent> => [key, rows.filter(isTurn)]).filter(([, rows]) => rows[0])
    if (found.length === 0) continue
    yield await read(async (database) => {
      const groups = isFiltered(filters) ? await having(database, tenantId, found, hasMatch) : found
      const shown = await maskEventGroups(
        database,
        tenantId,
        groups.map(([, events]) => events),
      )
      const results = await readResults(database, tenantId, shown.flat())
      return shown.map((events) => {
        const { task_id, trace_id } = events[0] as ActaEvent
        const turns = events.map((event) =>
          lacksResult(event) ? { ...event, result: results.get(event.execution_id as string) } : event,
        )
        return { task_id, trace_id, turns }
      })
    })
  }
}

const lacksResult = ({ tool, result, execution_id }: ActaEvent): boolean =>
  Boolean(tool && result === null && execution_id)

/** A decision that points to an execution need not copy its outcome. */
async function readResults(database: Database, tenantId: string, events: ActaEvent[]): Promise<Map<string, unknown>> {
  const ids = events.filter(lacksResult).map(({ execution_id }) => execution_id as string)
  const executions = await readMasked(database, tenantId, ids)
  return new Map(executions.map((execution) => [execution.execution_id, resultOf(execution)]))
}
