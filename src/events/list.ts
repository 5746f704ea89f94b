import { type RawBuilder, type SqlBool, sql } from 'kysely'
import { z } from 'zod'
import { ActaError, invalidInput } from '../base/errors.ts'
import { instant, type Page, pageSize, text } from '../base/fields.ts'
import { readJson } from '../base/read-json.ts'
import type { Database } from '../db/database.ts'
import { readPage } from '../db/read-page.ts'
import type { Caller } from '../identity/caller.ts'
import { type ActaEvent, eventTypes, stepTypes, traceIdField } from './event.ts'
import { eventPayloads, maySeeEvent, onlyAgentFor, withEventColumns } from './read.ts'

const equalities = z
  .object({
    type: z.enum(eventTypes),
    agent_id: text,
    trace_id: traceIdField,
    task_id: text,
    step_type: z.enum(stepTypes),
    tool: text,
    action: text,
    execution_id: z.guid(),
    input_hash: text,
  })
  .partial()

const contained = text.optional().describe('JSON that this field must contain, such as {"order_id":7}.')
const containments = z.object({ parameters: contained, result: contained, data: contained })

export const eventFilters = z.object({
  ...equalities.shape,
  ...containments.shape,
  created_after: instant.optional().describe('At or after this time.'),
  created_before: instant.optional(),
  order: z.enum(['newest', 'oldest']).default('newest').describe('Which come first.'),
  limit: pageSize,
  cursor: z.guid().optional(),
})

type Filters = z.output<typeof eventFilters>

const directions = { newest: 'desc', oldest: 'asc' } as const
/** How many events a search by containment tries in order, before it turns to the index. */
const nearest = 2000

/** Plans are pinned, since statistics lag behind a table that grows quickly. */
const without = (...settings: string[]): string[] => [...settings, 'jit'].map((name) => `set local ${name} = off`)
const inIndexOrder = without('enable_sort')
const byBitmap = without('enable_seqscan', 'enable_indexscan')

/** Written as its index is. */
function contains(tenantId: string, column: string, filter: string): RawBuilder<SqlBool> {
  let wanted: unknown
  try {
    wanted = readJson(Buffer.from(filter))
  } catch (error) {
    throw invalidInput([{ path: column, message: (error as Error).message.replace('The body', 'This') }])
  }
  return sql`jsonb_set('{}', array[tenant_id], ${sql.ref(column)}) @> ${JSON.stringify({ [tenantId]: wanted })}`
}

function conditions(caller: Caller, filters: Filters): RawBuilder<SqlBool>[] {
  const { created_after, created_before, cursor, order } = filters
  const idAt = (time: string, filler: string): RawBuilder<string> =>
    sql`(select rpad(acta.id_prefix(${time}), 32, ${filler})::uuid)`
  const given = <Value>(value: Value | undefined, condition: (value: Value) => RawBuilder<SqlBool>) =>
    value === undefined ? [] : [condition(value)]
  return [
    sql`true`,
    ...given(onlyAgentFor(caller), (agent) => sql`agent_id = ${agent}`),
    ...equalities.keyof().options.flatMap((key) => given(filters[key], (value) => sql`${sql.ref(key)} = ${value}`)),
    // The subqueries hide the times from the planner, which reads the whole table if it expects no row to match.
    ...given(created_after, (at) => sql`event_id >= ${idAt(at, '0')} and created_at >= (select ${at}::timestamptz)`),
    ...given(created_before, (at) => sql`event_id <= ${idAt(at, 'f')} and created_at < (select ${at}::timestamptz)`),
    ...given(cursor, (id) => (order === 'newest' ? sql`event_id < ${id}` : sql`event_id > ${id}`)),
  ]
}

/**
 * Under a tenant's policy PostgreSQL takes no index for @>, which is not leakproof. So the engine finds the ids, and
 * the events themselves are read under the policy.
 */
async function findIds(database: Database, caller: Caller, filters: Filters): Promise<{ event_id: string }[]> {
  const count = filters.limit + 1
  const ordered = sql`order by event_id ${sql.raw(directions[filters.order])}`
  const first = (source: RawBuilder<unknown>, setup = inIndexOrder): Promise<{ event_id: string }[]> =>
    database.asEngine(sql<{ event_id: string }>`select event_id from ${source} ${ordered} limit ${count}`, { setup })
  const filtered = sql.join(conditions(caller, filters), sql` and `)
  const candidates = sql`acta.events where tenant_id = ${caller.tenant_id} and ${filtered}`
  const wanted = containments.keyof().options.flatMap((key) => {
    const json = filters[key]
    return json ? [contains(caller.tenant_id, key, json)] : []
  })
  if (wanted.length === 0) return first(candidates)

  // The planner cannot tell a common value, which the nearest events hold, from a rare one, which needs its index.
  const matches = sql.join(wanted, sql` and `)
  const near = await first(sql`(select * from ${candidates} ${ordered} limit ${nearest}) near where ${matches}`)
  if (near.length === count) return near
  const further = await database.asEngine(sql`select from ${candidates} ${ordered} offset ${nearest} limit 1`, {
    setup: inIndexOrder,
  })
  if (further.length === 0) return near
  // The match holds the tenant. Named in a condition too, it would let the planner take another index.
  return first(sql`(select event_id from acta.events where ${matches} and ${filtered} offset 0) indexed`, byBitmap)
}

export async function listEvents(database: Database, caller: Caller, filters: Filters): Promise<Page<ActaEvent>> {
  const { limit, order } = filters
  const found = await findIds(database, caller, filters)
  const query = withEventColumns(database.kysely.selectFrom('acta.events'))
    .where(sql<SqlBool>`event_id = any (${found.map(({ event_id }) => event_id)})`)
    .orderBy('event_id', directions[order])
  return readPage<ActaEvent>(database, caller.tenant_id, {
    query,
    limit,
    payloads: eventPayloads,
    cursorOf: (event) => event.event_id,
  })
}

export async function findEvent(database: Database, caller: Caller, id: string): Promise<ActaEvent> {
  const query = withEventColumns(database.kysely.selectFrom('acta.events')).where('event_id', '=', id)
  const [event] = z.regexes.guid.test(id) ? await database.asTenant(caller.tenant_id, query) : []
  if (event && maySeeEvent(caller, event)) return event
  throw new ActaError('not_found', `There is no event "${id}" that this key may see.`)
}
