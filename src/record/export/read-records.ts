import { sql } from 'kysely'
import { lowestId } from '../../base/fields.ts'
import type { ActaEvent } from '../../events/event.ts'
import { eventPayloads, withEventColumns } from '../../events/read.ts'
import type { Execution } from '../../executions/execution.ts'
import { maskExecutions } from '../../executions/mask.ts'
import { withColumns } from '../../executions/read.ts'
import { type ExportFilters, matching } from './filters.ts'
import { maskEventGroups } from './mask-events.ts'
import { type Reader, scanPages } from './pages.ts'
import { type ExportRecord, toRecord } from './record.ts'

export const executionColumns = { payloads: ['input', 'output', 'error', 'attempt_errors'], columns: withColumns }
export const eventColumns = { payloads: eventPayloads, columns: withEventColumns }

/** Ends the range at the present, or an export of a busy tenant might never catch up. */
export async function untilNow(read: Reader, filters: ExportFilters): Promise<ExportFilters> {
  const end = sql<{ created_before: string }>`
    select acta.iso_time(least(now(), ${filters.created_before ?? null}::timestamptz)) as created_before`
  const [bound] = await read((database) => database.asEngine(end))
  return { ...filters, ...bound }
}

/** A tenant's executions and then its events, oldest first and masked. */
export async function* readRecords(
  read: Reader,
  tenantId: string,
  filters: ExportFilters,
): AsyncGenerator<ExportRecord[]> {
  if (filters.kind !== 'event') {
    const pages = scanPages<'acta.action_executions', Execution>(read, tenantId, {
      ...executionColumns,
      order: ['execution_id'],
      rows: (last, limit) => sql`(
        select * from acta.action_executions
        where execution_id > ${last?.execution_id ?? lowestId} and ${matching(filters, 'execution_id')}
        order by execution_id limit ${limit})`,
    })
    for await (const page of pages) {
      const shown = await read((database) => maskExecutions(database, tenantId, page))
      yield shown.map((execution) => toRecord('execution', tenantId, execution))
    }
  }
  if (filters.kind !== 'execution') {
    const pages = scanPages<'acta.events', ActaEvent>(read, tenantId, {
      ...eventColumns,
      order: ['event_id'],
      rows: (last, limit) => sql`(
        select * from acta.events where event_id > ${last?.event_id ?? lowestId} and ${matching(filters, 'event_id')}
        order by event_id limit ${limit})`,
    })
    for await (const page of pages) {
      const alone = page.map((event) => [event])
      const shown = await read((database) => maskEventGroups(database, tenantId, alone))
      yield shown.flat().map((event) => toRecord('event', tenantId, event))
    }
  }
}
