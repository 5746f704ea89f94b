import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import type { Page } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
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
  const { status, destination, execution_id, cursor, limit } = filters
  let query = visibleTo(database, caller).orderBy('message.message_id', 'desc')
  if (status === 'pending') query = query.where('queued.message_id', 'is not', null)
  else if (status) query = query.where('status', '=', status)
  if (destination) query = query.where('message.destination', '=', destination)
  if (execution_id) query = query.where('execution_id', '=', execution_id)
  if (cursor) query = query.where('message.message_id', '<', cursor)
  return readPage<Message>(database, caller.tenant_id, {
    query,
    limit,
    payloads: ['payload', 'reply'],
    cursorOf: ({ message_id }) => message_id,
  })
}
