import { sql } from 'kysely'
import { stringifyJson } from '../../base/json.ts'
import type { Database } from '../../db/database.ts'
import { estimatedBytes } from '../../db/estimated-bytes.ts'
import type { FeedKind } from '../../events/feed.ts'
import type { Execution } from '../../executions/execution.ts'
import { readExecutions } from '../stream/records.ts'
import type { Subscription } from './store.ts'

interface Candidate {
  tenant_id: string
  kind: FeedKind
  /** Null unless the subscription wants it. */
  id: string | null
  /** The subscription's cursor once this is dealt with. */
  entry: string
  taken: number
}

const limit = { entries: 200, ids: 1000, bytes: 16_000_000 }

function readCandidates(database: Database, subscription: Subscription): Promise<Candidate[]> {
  const { only_tenant, actions, statuses, entry, taken } = subscription
  return database.asEngine(sql<Candidate>`
    with items as (
      select tenant_id, kind, entry, n::integer, id, coalesce(n = cardinality(ids), true) as is_last
      from (select * from acta.feed where entry > ${entry} order by entry limit ${limit.entries}) feed
      left join lateral (
        select * from unnest(ids) with ordinality item (id, n)
        where kind <> 'event' and coalesce(tenant_id = ${only_tenant}, true)) item on true
      where entry > ${entry}::bigint + 1 or n is null or n > ${taken}
      order by entry, n limit ${limit.ids}
    ), weighed as (
      select items.*, execution_id, sum(bytes) over (order by entry, n rows between unbounded preceding and 1 preceding) as bytes_before
      from items left join lateral (
        select execution_id, ${estimatedBytes('input')} + ${estimatedBytes('output')} as bytes from acta.action_executions e
        where e.tenant_id = items.tenant_id and execution_id = items.id and coalesce(action = any (${actions}), true)
          and case kind when 'outcome' then status else 'awaiting_approval' end = any (${statuses})
        limit 1) wanted on true
    )
    select tenant_id, kind, execution_id as id, case when is_last then entry else entry - 1 end as entry,
      case when is_last then 0 else n end as taken
    from weighed where coalesce(bytes_before, 0) < ${limit.bytes} order by weighed.entry, n`)
}

/** Queues a subscription's next messages, and returns whether there was anything new in the feed. */
export async function announce(database: Database, subscription: Subscription): Promise<boolean> {
  const { subscription_id, destination, entry, taken } = subscription
  const candidates = await readCandidates(database, subscription)
  const last = candidates.at(-1)
  if (!last) return false

  const wanted = candidates.flatMap(({ id, ...candidate }) => (id ? { id, ...candidate } : []))
  const executions = new Map<string, Execution>()
  for (const tenantId of new Set(wanted.map(({ tenant_id }) => tenant_id))) {
    const ids = wanted.filter(({ tenant_id }) => tenant_id === tenantId).map(({ id }) => id)
    for (const [id, execution] of await readExecutions(database, tenantId, ids)) executions.set(id, execution)
  }
  const payloads = wanted.flatMap(({ id, kind, tenant_id }) =>
    executions.has(id) ? { type: kind, tenant_id, ...executions.get(id) } : [],
  )
  // The messages commit with the cursor. Of several workers that read from the same place, one alone can move it.
  await database.asEngine(
    sql`
    with moved as (
      update acta.subscriptions set entry = ${last.entry}, taken = ${last.taken}
      where subscription_id = ${subscription_id} and entry = ${entry} and taken = ${taken} returning 1)
    select acta.queue_messages(
      array_agg(payload ->> 'tenant_id'), array_agg(${destination}::text), array_agg((payload ->> 'trace_id')::uuid), array_agg(payload))
    from moved, jsonb_array_elements(${stringifyJson(payloads)}) payload`,
    { timeoutMs: 30_000 },
  )
  return true
}
