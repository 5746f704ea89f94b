import { isDeepStrictEqual } from 'node:util'
import { type RawBuilder, type SqlBool, sql } from 'kysely'
import { z } from 'zod'
import { Marks } from '../actions/schema/marks.ts'
import { invalidInput } from '../base/errors.ts'
import { instant, type Page, pageSize, text } from '../base/fields.ts'
import { isRecord } from '../base/json.ts'
import { readJson } from '../base/read-json.ts'
import type { Database } from '../db/database.ts'
import { readPage } from '../db/read-page.ts'
import { executionStatuses } from '../db/tables.ts'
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

/** One index leads a search. The other filters are tried on this many executions at a time, for up to `searchMs`. */
const scanLimit = 5000
const searchMs = 400

type Filters = z.output<typeof executionFilters>

/** The conditions that have an index, with the likely rarest first. */
function indexedConditions(caller: Caller, filters: Filters): RawBuilder<SqlBool>[] {
  const { trace_id, status } = filters
  const equals = (column: string, value: string | undefined): RawBuilder<SqlBool>[] =>
    value === undefined ? [] : [sql`${sql.ref(column)} = ${value}`]
  // Written so that each half has an index: an execution that began its own trace is found by its id.
  const inTrace = sql<SqlBool>`
    trace_id = ${trace_id} and (execution_id = ${trace_id} or trace_id = ${trace_id} and trace_id <> execution_id)`
  return [
    ...(trace_id ? [inTrace] : []),
    ...equals('state_key', filters.state_key),
    ...equals('parent_id', filters.parent_id),
    ...equals('status', status === 'success' ? undefined : status),
    ...equals('caller_id', filters.caller_id),
    ...equals('caller_id', hasScope(caller, 'read') || hasScope(caller, 'approve') ? undefined : caller.agent_id),
    ...equals('action', filters.action),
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

/** Newest first. A search that runs out of time gives a short or empty page, with a cursor. */
export async function listExecutions(database: Database, caller: Caller, filters: Filters): Promise<Page<Execution>> {
  const deadline = performance.now() + searchMs
  const items: Execution[] = []
  let { cursor } = filters
  while (true) {
    const page = await scanOnce(database, caller, { ...filters, cursor, limit: filters.limit - items.length })
    const shown = await maskExecutionsFor(database, caller, page.items)
    const kept = shown.filter((item, at) => item === page.items[at] || stillMatches(item, filters))
    items.push(...kept)
    // A page that ends at its last item is full, by count or by size.
    const isFull = items.length === filters.limit || page.next_cursor === kept.at(-1)?.execution_id
    if (!page.next_cursor || isFull || performance.now() > deadline) return { items, next_cursor: page.next_cursor }
    cursor = page.next_cursor
  }
}

async function scanOnce(database: Database, caller: Caller, filters: Filters): Promise<Page<Execution>> {
  const { status, created_after, created_before, input, cursor, limit } = filters
  const [leading, ...others] = indexedConditions(caller, filters)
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

  let candidates = database.kysely.selectFrom('acta.action_executions').orderBy('execution_id', 'desc')
  if (leading) candidates = candidates.where(leading)
  // The subqueries hide the times from the planner, which reads the whole log if it expects no row to match.
  if (created_after) {
    candidates = candidates.where(sql<SqlBool>`
      created_at >= (select ${created_after}::timestamptz) and execution_id >= (select rpad(acta.id_prefix(${created_after}), 32, '0')::uuid)`)
  }
  if (created_before) {
    candidates = candidates.where(sql<SqlBool>`
      created_at < (select ${created_before}::timestamptz) and execution_id <= (select rpad(acta.id_prefix(${created_before}), 32, 'f')::uuid)`)
  }
  if (cursor) candidates = candidates.where('execution_id', '<', cursor)

  // Read first: executions that arrive before the second query then only widen its range.
  const lastToScan = candidates
    .select('execution_id')
    .offset(scanLimit - 1)
    .limit(1)
  const [edge] = others.length > 0 ? await database.asTenant(caller.tenant_id, lastToScan) : []
  if (edge) candidates = candidates.where('execution_id', '>=', edge.execution_id)
  // The offset keeps the other conditions out of the inner plan, which could otherwise take a longer index for them.
  const scanned = candidates.selectAll().$if(others.length > 0, (inner) => inner.offset(sql.lit(0)))
  const source = database.kysely.selectFrom(scanned.as('scanned')) as unknown as typeof candidates
  let query = withColumns(source).orderBy('execution_id', 'desc')
  for (const condition of others) query = query.where(condition)
  const page = await readPage<Execution>(database, caller.tenant_id, {
    query,
    limit,
    payloads: ['input', 'output'],
    cursorOf: (item) => item.execution_id,
  })
  return { ...page, next_cursor: page.next_cursor ?? edge?.execution_id ?? null }
}
