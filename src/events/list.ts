import { type RawBuilder, type SqlBool, sql } from 'kysely'
import { z } from 'zod'
import { ActaError, invalidInput } from '../base/errors.ts'
import { instant, type Page, pageSize, text } from '../base/fields.ts'
import { readJson } from '../base/read-json.ts'
import type { Database } from '../db/database.ts'
import { readPage } from '../db/read-page.ts'
import { searchPage } from '../db/search-page.ts'
import { allOf, between, type Condition, createdWithin, equalTo, openWindow, windowRows } from '../db/window.ts'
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

/** Plans are pinned, since statistics lag behind a table that grows quickly. */
const without = (...settings: string[]): string[] => [...settings, 'jit'].map((name) => `set local ${name} = off`)
const inIndexOrder = without('enable_sort')
const byBitmap = without('enable_seqscan', 'enable_indexscan')

/** Written as its index is. */
function contains(tenantId: string, column: string, filter: string): Condition {
  let wanted: unknown
  try {
    wanted = readJson(Buffer.from(filter))
  } catch (error) {
    throw invalidInput([{ path: column, message: (error as Error).message.replace('The body', 'This') }])
  }
  return sql`jsonb_set('{}', array[tenant_id], ${sql.ref(column)}) @> ${JSON.stringify({ [tenantId]: wanted })}`
}

/** The ids of all the tenant's events that match, unless they are more than a window. */
async function findIfFew(database: Database, matches: Condition[]): Promise<string[] | undefined> {
  // The match holds the tenant. Named in a condition too, it would let the planner take another index.
  const found = await database.asEngine(
    sql<{ event_id: string }>`select event_id from acta.events where ${allOf(matches)} limit ${windowRows}`,
    { setup: byBitmap },
  )
  return found.length < windowRows ? found.map(({ event_id }) => event_id) : undefined
}

/**
 * Under a tenant's policy PostgreSQL takes no index for @>, which is not leakproof. So the engine finds the ids, and
 * the events themselves are read under the policy.
 */
export function listEvents(database: Database, caller: Caller, filters: Filters): Promise<Page<ActaEvent>> {
  const order = directions[filters.order]
  const indexed = [...equalTo(equalities.parse(filters)), ...equalTo({ agent_id: onlyAgentFor(caller) })]
  const range = createdWithin('event_id', filters.created_after, filters.created_before)
  const others = containments.keyof().options.flatMap((key) => {
    const json = filters[key]
    return json ? [contains(caller.tenant_id, key, json)] : []
  })
  let mayBeRare = others.length > 0

  return searchPage(filters, async ({ limit, cursor }) => {
    async function firstOf(rows: RawBuilder<unknown>, setup: string[]): Promise<string[]> {
      const query = sql<{ event_id: string }>`
        select event_id from ${rows} found order by event_id ${sql.raw(order)} limit ${limit + 1}`
      return (await database.asEngine(query, { setup })).map(({ event_id }) => event_id)
    }
    const search = { table: 'acta.events', id: 'event_id', order, cursor, indexed, others, range }
    let { rows, edge } = await openWindow(database, caller.tenant_id, search)
    let ids = await firstOf(rows, inIndexOrder)
    // The planner cannot tell a common value, which the nearest events hold, from a rare one, which needs its index.
    if (mayBeRare && edge && ids.length <= limit) {
      mayBeRare = false
      const few = await findIfFew(database, others)
      if (few) {
        const matching = sql`
          select * from acta.events where tenant_id = ${caller.tenant_id} and event_id = any (${few}) offset 0`
        const wanted = allOf([...indexed, ...range, between(search)])
        ids = await firstOf(sql`(select * from (${matching}) matching where ${wanted})`, [])
        edge = undefined
      }
    }
    const page = await readPage<ActaEvent>(database, caller.tenant_id, {
      query: withEventColumns(database.kysely.selectFrom('acta.events'))
        .where(sql<SqlBool>`event_id = any (${ids})`)
        .orderBy('event_id', order),
      limit,
      payloads: eventPayloads,
      cursorOf: (event) => event.event_id,
    })
    return { ...page, edge }
  })
}

export async function findEvent(database: Database, caller: Caller, id: string): Promise<ActaEvent> {
  const query = withEventColumns(database.kysely.selectFrom('acta.events')).where('event_id', '=', id)
  const [event] = z.regexes.guid.test(id) ? await database.asTenant(caller.tenant_id, query) : []
  if (event && maySeeEvent(caller, event)) return event
  throw new ActaError('not_found', `There is no event "${id}" that this key may see.`)
}
