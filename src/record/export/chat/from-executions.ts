import { sql } from 'kysely'
import type { Execution } from '../../../executions/execution.ts'
import { maskExecutions } from '../../../executions/mask.ts'
import { type ExportFilters, matching } from '../filters.ts'
import { type Reader, scanPages } from '../pages.ts'
import { executionColumns, lowestId } from '../read-records.ts'
import { grouped, having, isFiltered, resultOf, type Stretch } from './conversation.ts'

/** The finished calls of each trace in which no agent recorded a turn. */
export async function* calledConversations(
  read: Reader,
  tenantId: string,
  filters: ExportFilters,
): AsyncGenerator<Stretch[]> {
  const finished = sql`select * from acta.action_executions where status in ('success', 'failed', 'cancelled')`
  const pages = scanPages<'acta.action_executions', Execution>(read, tenantId, {
    ...executionColumns,
    rows(last, limit) {
      const trace = last?.trace_id ?? lowestId
      const after = sql`(trace_id, execution_id) > (${trace}, ${last?.execution_id ?? lowestId})`
      // Each half has an index: an execution that began its own trace is found by its id.
      return sql`(
        (${finished} and trace_id = execution_id and execution_id >= ${trace} and ${after} order by execution_id limit ${limit})
        union all
        (${finished} and trace_id <> execution_id and trace_id >= ${trace} and ${after} order by trace_id, execution_id limit ${limit})
        order by trace_id, execution_id limit ${limit})`
    },
  })
  const isUnrecorded = sql`not exists (
    select from (select type from acta.events where trace_id = key::uuid offset 0) own where type in ('decision', 'message') offset 0)`
  const hasMatch = sql`exists (
    select from (
      ${finished} and execution_id = key::uuid union all ${finished} and trace_id = key::uuid and trace_id <> execution_id offset 0) own
    where ${matching(filters, 'execution_id')} offset 0)`
  const isWanted = isFiltered(filters) ? sql`${isUnrecorded} and ${hasMatch}` : isUnrecorded
  for await (const page of grouped(pages, ({ trace_id }) => trace_id)) {
    const calls = await read(async (database) => {
      const rows = (await having(database, tenantId, page, isWanted)).flatMap(([, executions]) => executions)
      return maskExecutions(
        database,
        tenantId,
        rows.filter(({ origin }) => origin === 'api'),
      )
    })
    yield calls.map((call) => ({
      task_id: null,
      trace_id: call.trace_id,
      turns: [
        {
          type: 'decision',
          event_id: call.execution_id,
          tool: call.action,
          parameters: call.input,
          result: resultOf(call),
        },
      ],
    }))
  }
}
