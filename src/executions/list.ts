import { isDeepStrictEqual } from 'node:util'
import { type SelectQueryBuilder, type SqlBool, sql } from 'kysely'
import { z } from 'zod'
import { Marks } from '../actions/schema/marks.ts'
import { invalidInput } from '../base/errors.ts'
import { instant, type Page, pageSize, text } from '../base/fields.ts'
import { isRecord } from '../base/json.ts'
import { readJson } from '../base/read-json.ts'
import type { Database } from '../db/database.ts'
import { readPage } from '../db/read-page.ts'
import { type Found, searchPage } from '../db/search-page.ts'
import { executionStatuses, type Tables } from '../db/tables.ts'
import { type Condition, createdWithin, equalTo, openWindow } from '../db/window.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import type { Execution } from './execution.ts'
import { maskExecutionsFor } from './mask.ts'
import { withColumns } from './read.ts'

export const executionFilters = z.object({
  action: text.optional(),
  status: z.enum(executionStatuses).optional(),
  caller_id: text.optional(),
  state_key: text.optional(),
  trace_id: z
    .string()
    .regex(/^[\da-f]{32}$/)
    .optional(),
  parent_id: z.guid().optional().describe('Retries and follow-ups of this execution, or runs of this schedule.'),
  created_after: instant.optional().describe('At or after this time.'),
  created_before: instant.optional(),
  input: text.optional().describe('JSON that the input must contain, such as {"application_id":7}.'),
  limit: pageSize,
  cursor: z.guid().optional(),
})

function checkedJson(filter: string): string {
  try {
    return JSON.stringify(readJson(Buffer.from(filter)))
  } catch (error) {
    throw invalidInput([{ path: 'input', message: (error as Error).message.replace('The body', 'This') }])
  }
}

type Filters = z.output<typeof executionFilters>
type Executions = SelectQueryBuilder<Tables, 'acta.action_executions', object>

function indexedConditions(caller: Caller, filters: Filters): Condition[] {
  const { trace_id, status, state_key, parent_id, caller_id, action } = filters
  // Written so that each half has an index: an execution that began its own trace is found by its id.
  const inTrace = sql<SqlBool>`
    trace_id = ${trace_id} and (execution_id = ${trace_id} or trace_id = ${trace_id} and trace_id <> execution_id)`
  return [
    ...(trace_id ? [inTrace] : []),
    ...equalTo({ state_key, parent_id, status: status === 'success' ? undefined : status, caller_id, action }),
    ...equalTo({ caller_id: hasScope(caller, 'read') || hasScope(caller, 'approve') ? undefined : caller.agent_id }),
  ]
}

/** As `@>` does for jsonb. */
function contains(whole: unknown, part: unknown): boolean {
  if (Array.isArray(part)) return Array.isArray(whole) && part.every((item) => whole.some((own) => contains(own, item)))
  if (!isRecord(part)) return isDeepStrictEqual(whole, part)
  return isRecord(whole) && Object.entries(part).every(([key, field]) => contains(whole[key], field))
}

/** A filter must not confirm a guess at a masked copy. */
function stillMatches(shown: Execution, { input, state_key }: Filters): boolean {
  if (state_key !== undefined && shown.state_key !== state_key) return false
  return input === undefined || contains(shown.input, JSON.parse(checkedJson(input)))
}

/** Newest first. */
export function listExecutions(database: Database, caller: Caller, filters: Filters): Promise<Page<Execution>> {
  return searchPage(filters, async (paging) => {
    const { items, next_cursor, edge } = await scanOnce(database, caller, { ...filters, ...paging })
    const shown = await maskExecutionsFor(database, caller, items)
    const kept = shown.filter((item, at) => item === items[at] || stillMatches(item, filters))
    // Where masking has dropped the last item, the page is not full after all.
    const goesOn = next_cursor !== null && next_cursor !== kept.at(-1)?.execution_id
    return goesOn ? { items: kept, next_cursor: null, edge: next_cursor } : { items: kept, next_cursor, edge }
  })
}

async function scanOnce(database: Database, caller: Caller, filters: Filters): Promise<Found<Execution>> {
  const { status, created_after, created_before, input, cursor, limit } = filters
  const others: Condition[] = []
  if (status === 'success') others.push(sql`status = 'success'`)
  if (hasScope(caller, 'approve') && !hasScope(caller, 'read')) {
    const decidable = sql`approval is not null and coalesce(action = any (${caller.actions}), true)`
    others.push(sql`(caller_id = ${caller.agent_id} or ${decidable})`)
  }
  if (input) {
    const json = checkedJson(input)
    // Left out here, a guess at a sensitive field cannot show in the cursor either.
    const marked = JSON.stringify((await Marks.read(database)).lastMarking(JSON.parse(json)))
    const isClear = sql`action_version > coalesce((${marked}::jsonb ->> action)::integer, 0)`
    others.push(sql`input @> ${json} and (caller_id = ${caller.agent_id} or ${isClear})`)
  }

  const { rows, edge } = await openWindow(database, caller.tenant_id, {
    table: 'acta.action_executions',
    id: 'execution_id',
    cursor,
    indexed: indexedConditions(caller, filters),
    others,
    range: createdWithin('execution_id', created_after, created_before),
  })
  const source = database.kysely.selectFrom(rows.as('found')) as unknown as Executions
  const page = await readPage<Execution>(database, caller.tenant_id, {
    query: withColumns(source).orderBy('execution_id', 'desc'),
    limit,
    payloads: ['input', 'output'],
    cursorOf: (item) => item.execution_id,
  })
  return { ...page, edge }
}
