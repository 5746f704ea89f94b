import { sql } from 'kysely'
import { ActaError } from '../../base/errors.ts'
import { stringifyJson } from '../../base/json.ts'
import type { Database } from '../../db/database.ts'
import { eventTypes } from '../../events/event.ts'
import type { FeedKind } from '../../events/feed.ts'
import { maySeeEvent } from '../../events/read.ts'
import { maySee } from '../../executions/read.ts'
import type { Caller } from '../../identity/caller.ts'
import { readEvents, readExecutions } from './records.ts'

export const itemTypes = ['outcome', 'approval_request', ...eventTypes] as const

export interface FeedItem {
  type: string
  action: string | null
  isVisibleTo(caller: Caller): boolean
  /** As a server-sent event, written once for all the streams that send it. */
  frame: Buffer
}

export interface FeedPage {
  items: FeedItem[]
  /** The position that it reaches. */
  end: number
  /** By which items they hold. See `joinFrames`. */
  joined: Map<string, Buffer>
}

/** A page is also the most that a stalled reader keeps in memory. */
const pageLimit = { items: 500, bytes: 256_000 }

function frameOf(position: number, type: string, data: object): Buffer {
  return Buffer.from(`id: ${position}\nevent: ${type}\ndata: ${stringifyJson({ type, ...data })}\n\n`)
}

/** `head` is a position that the feed has reached, and is past `after`. */
export async function readFeedPage(
  database: Database,
  tenantId: string,
  after: number,
  head: number,
): Promise<FeedPage> {
  const entries = await database.asTenant(
    tenantId,
    sql<{ kind: FeedKind; id: string }>`
      select kind, id from acta.read_feed(${tenantId}, ${after}, ${Math.min(head, after + pageLimit.items)}, ${pageLimit.bytes})`,
  )
  if (entries.length === 0) throw expired(after)
  const idsOf = (ofEvents: boolean): string[] =>
    entries.filter(({ kind }) => (kind === 'event') === ofEvents).map(({ id }) => id)
  const events = await readEvents(database, tenantId, idsOf(true))
  const executions = await readExecutions(database, tenantId, idsOf(false))
  const items = entries.flatMap(({ kind, id }, index): FeedItem[] => {
    const event = kind === 'event' ? events.get(id) : undefined
    const execution = kind === 'event' ? undefined : executions.get(id)
    const record = event ?? execution
    // Retention has deleted it.
    if (!record) return []
    const type = event?.type ?? kind
    const isVisibleTo = (caller: Caller): boolean =>
      Boolean(event ? maySeeEvent(caller, event) : execution && maySee(caller, execution))
    return [{ type, action: record.action, isVisibleTo, frame: frameOf(after + index + 1, type, record) }]
  })
  return { items, end: after + entries.length, joined: new Map() }
}

/** Streams that want the same items share one buffer, where a copy for each of a thousand would take hundreds of megabytes. */
export function joinFrames({ items, joined }: FeedPage, wants: (item: FeedItem) => boolean): Buffer {
  const wanted = items.map(wants)
  return joined.getOrInsertComputed(wanted.map(Number).join(''), () =>
    Buffer.concat(items.filter((_, index) => wanted[index]).map(({ frame }) => frame)),
  )
}

export function expired(position: number): ActaError {
  const advice = 'Connect without Last-Event-ID, and list what you missed with GET /executions and GET /events.'
  return new ActaError('cursor_expired', `The feed does not hold what follows ${position}. ${advice}`)
}
