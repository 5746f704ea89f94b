import { type RawBuilder, type SqlBool, sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import type { Page } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
import { type Found, searchPage } from '../db/search-page.ts'
import { allOf, type Condition, equalTo, openWindow, type Window } from '../db/window.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import type { Message, MessageStatus } from './message.ts'

export interface MessageFilters {
  status?: MessageStatus
  destination?: string
  execution_id?: string
  cursor?: string
  limit: number
}

/** A payload or a reply can hold anything, so the read scope shows only that a message exists. */
function visibleTo({ kysely }: Database, caller: Caller) {
  const isPrivy = sql`${hasScope(caller, 'admin')} or caller_id = ${caller.agent_id}`
  return kysely
    .selectFrom('acta.outbox as message')
    .leftJoin('acta.outbox_queue as queued', (join) =>
      join.onRef('queued.tenant_id', '=', 'message.tenant_id').onRef('queued.message_id', '=', 'message.message_id'),
    )
    .select([
      'message.message_id',
      'message.destination',
      'execution_id',
      'caller_id',
      sql<string>`replace(trace_id::text, '-', '')`.as('trace_id'),
      'status',
      sql<number>`coalesce(queued.attempts, message.attempts)`.as('attempts'),
      'history',
      'handled',
      sql<string | null>`case when not leased then ${isoTime('due_at')} end`.as('next_attempt_at'),
      isoTime('created_at').as('created_at'),
      isoTime<string | null>('finished_at').as('finished_at'),
      sql<unknown>`case when ${isPrivy} then payload end`.as('payload'),
      sql<Message['reply']>`case when ${isPrivy} then reply end`.as('reply'),
    ])
    .$if(!hasScope(caller, 'read'), (query) => query.where('caller_id', '=', caller.agent_id))
}

export async function findMessage(database: Database, caller: Caller, id: string): Promise<Message> {
  const query = visibleTo(database, caller).where('message.message_id', '=', id)
  const [message] = await database.asTenant(caller.tenant_id, query)
  if (!message) throw new ActaError('not_found', `There is no message ${id}.`)
  return message
}

export function listMessages(database: Database, caller: Caller, filters: MessageFilters): Promise<Page<Message>> {
  return searchPage(filters, (paging) => scanOnce(database, caller, { ...filters, ...paging }))
}

/** A pending message is found by its row in the queue. */
async function pendingWindow(
  database: Database,
  tenantId: string,
  others: Condition[],
  cursor?: string,
): Promise<Window> {
  const search = { table: 'acta.outbox_queue', id: 'message_id', cursor, indexed: [], others: [] }
  const { rows, edge } = await openWindow(database, tenantId, { ...search, isGuarded: others.length > 0 })
  return {
    rows: sql`(
      select message_id from ${rows} queued, lateral (
        select from acta.outbox where message_id = queued.message_id and ${allOf(others)} offset 0) message)`,
    edge,
  }
}

async function scanOnce(database: Database, caller: Caller, filters: MessageFilters): Promise<Found<Message>> {
  const { status, destination, execution_id, cursor, limit } = filters
  const isRare = status === 'dead' || status === 'withdrawn'
  const indexed = equalTo({ execution_id, status: isRare ? status : undefined })
  // An index for any of these would slow every delivery.
  const others = equalTo({
    destination,
    status: isRare ? undefined : status,
    caller_id: hasScope(caller, 'read') ? undefined : caller.agent_id,
  })
  const { rows, edge } = await (status === 'pending' && !execution_id
    ? pendingWindow(database, caller.tenant_id, others, cursor)
    : openWindow(database, caller.tenant_id, { table: 'acta.outbox', id: 'message_id', cursor, indexed, others }))
  const idsOf = (count: number): RawBuilder<string[]> =>
    sql`array(select message_id from ${rows} found order by message_id desc limit ${count})`
  const page = await readPage<Message>(database, caller.tenant_id, {
    query: {
      limit: (count) =>
        visibleTo(database, caller)
          .where(sql<SqlBool>`message.message_id = any (${idsOf(count)})`)
          .orderBy('message.message_id', 'desc'),
    },
    limit,
    payloads: ['payload', 'reply'],
    cursorOf: ({ message_id }) => message_id,
  })
  return { ...page, edge }
}
