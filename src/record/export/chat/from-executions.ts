import { type RawBuilder, sql } from 'kysely'
import { lowestId } from '../../../base/fields.ts'
import type { Execution } from '../../../executions/execution.ts'
import { maskExecutions } from '../../../executions/mask.ts'
import { type ExportFilters, matching } from '../filters.ts'
import { type Reader, scanPages } from '../pages.ts'
import { executionColumns } from '../read-records.ts'
import { type Group, grouped, having, isFiltered, readMasked, resultOf, type Stretch } from './conversation.ts'

const finished = sql`select * from acta.action_executions where status in ('success', 'failed', 'cancelled')`
const joinedTrace = sql`${finished} and trace_id = key::uuid and trace_id <> execution_id`

const isCall = ({ origin, finished_at }: Execution): boolean => origin === 'api' && finished_at !== null

function toStretch(call: Execution): Stretch {
  const turn = { event_id: call.execution_id, tool: call.action, parameters: call.input, result: resultOf(call) }
  return { task_id: null, trace_id: call.trace_id, turns: [{ type: 'decision', ...turn }] }
}

/** No agent recorded a turn in the trace, and the filters match one of its executions. */
function isWanted(filters: ExportFilters): RawBuilder<unknown> {
  const isUnrecorded = sql`not exists (
    select from (select type from acta.events where trace_id = key::uuid offset 0) own
    where type in ('decision', 'message') offset 0)`
  if (!isFiltered(filters)) return isUnrecorded
  return sql`${isUnrecorded} and exists (
    select from (${finished} and execution_id = key::uuid union all ${joinedTrace} offset 0) own
    where ${matching(filters, 'execution_id')} offset 0)`
}

/** The calls that began their own trace, which no other call joined. */
export async function* loneCalls(read: Reader, tenantId: string, filters: ExportFilters): AsyncGenerator<Stretch[]> {
  const pages = scanPages<'acta.action_executions', Execution>(read, tenantId, {
    ...executionColumns,
    order: ['execution_id'],
    rows: (last, limit) =>
      sql`(${finished} and execution_id > ${last?.execution_id ?? lowestId} order by execution_id limit ${limit})`,
  })
  const isLone = sql`${isWanted(filters)} and not exists (${joinedTrace} and coalesce(origin, 'api') = 'api' offset 0)`
  for await (const page of pages) {
    const firsts = page.filter((call) => isCall(call) && call.trace_id === call.execution_id.replaceAll('-', ''))
    const traces = firsts.map((call): Group<Execution> => [call.trace_id, [call]])
    yield await read(async (database) => {
      const calls = (await having(database, tenantId, traces, isLone)).flatMap(([, rows]) => rows)
      return (await maskExecutions(database, tenantId, calls)).map(toStretch)
    })
  }
}

/** The calls that joined a trace through `traceparent`, after the call that began it if there is one. */
export async function* tracedCalls(read: Reader, tenantId: string, filters: ExportFilters): AsyncGenerator<Stretch[]> {
  const pages = scanPages<'acta.action_executions', Execution>(read, tenantId, {
    ...executionColumns,
    order: ['trace_id', 'execution_id'],
    rows: (last, limit) => sql`(
      ${finished} and trace_id <> execution_id and trace_id >= ${last?.trace_id ?? lowestId}
        and (trace_id, execution_id) > (${last?.trace_id ?? lowestId}, ${last?.execution_id ?? lowestId})
      order by trace_id, execution_id limit ${limit})`,
  })
  let lastTrace: string | undefined
  for await (const page of grouped(pages, ({ trace_id }) => trace_id)) {
    const called = page.filter(([, rows]) => rows.some(isCall))
    const traces = await read((database) => having(database, tenantId, called, isWanted(filters)))
    const begun = traces.map(([trace]) => trace).filter((trace) => trace !== lastTrace)
    lastTrace = traces.at(-1)?.[0] ?? lastTrace
    const joined = traces.flatMap(([, rows]) => rows)
    const shown = await read(async (database) => [
      ...(await readMasked(database, tenantId, begun)).filter(({ trace_id }) => begun.includes(trace_id)),
      ...(await maskExecutions(database, tenantId, joined)),
    ])
    // The sort is stable, so the call that began a trace stays first in it.
    const inOrder = shown
      .filter(isCall)
      .sort((a, b) => Number(a.trace_id > b.trace_id) - Number(a.trace_id < b.trace_id))
    yield inOrder.map(toStretch)
  }
}
