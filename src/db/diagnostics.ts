import { sql } from 'kysely'
import type { Database } from './database.ts'

export interface SnapshotHolder {
  kind: 'session' | 'standby' | 'replication_slot' | 'prepared_transaction'
  pid: number | null
  /** Of the slot or the prepared transaction. */
  name: string | null
  application: string | null
  username: string | null
  /** The oldest transaction id that it needs. */
  horizon: string
  age_transactions: number
  /** Null for a slot, a standby, and another user's session unless ours is a member of pg_read_all_stats. */
  age_seconds: number | null
}

export const queueStates = ['ready', 'blocked', 'delayed', 'running', 'awaiting_approval'] as const

export interface QueueState {
  state: (typeof queueStates)[number]
  depth: number
  oldest_age_seconds: number
}

/** What holds vacuum back the furthest. While it does, claims must step over every execution finished since. */
export async function findOldestSnapshot(database: Database): Promise<SnapshotHolder | undefined> {
  // Every snapshot taken during an old write has that write's horizon, so among equals the writer is the cause.
  const [holder] = await database.asEngine(sql<SnapshotHolder>`
    select kind, pid, name, application, username, horizon::text, age(horizon) as age_transactions,
      date_part('epoch', clock_timestamp() - since) as age_seconds
    from acta.vacuum_holders()
    order by age(horizon) desc, is_writer desc, since nulls first, kind = 'session' limit 1`)
  return holder
}

/** Counts the unfinished executions of one tenant, or of all. A state with none has no row. */
export function measureQueue(database: Database, tenantId?: string): Promise<QueueState[]> {
  const query = sql<QueueState>`
    select
      case when status <> 'pending' then status when ready_at > now() then 'delayed' when blocked then 'blocked' else 'ready' end as state,
      count(*)::integer as depth,
      date_part('epoch', clock_timestamp() - min(greatest(created_at, run_at))) as oldest_age_seconds
    from acta.action_executions where status in ('awaiting_approval', 'pending', 'running') group by 1`
  return tenantId === undefined ? database.asEngine(query) : database.asTenant(tenantId, query)
}

/** A worker that has lost touch holds a second lease for a moment, under the same label. */
export async function countWorkers(database: Database): Promise<number> {
  const [result] = await database.asEngine(
    sql<{ alive: number }>`select count(distinct label)::integer as alive from acta.workers where expires_at > now()`,
  )
  return result?.alive ?? 0
}

/** The ages are null where nothing waits. */
export interface Lag {
  feed_records: number
  stats_seconds: number | null
  spans_seconds: number | null
}

/** How far what follows the log is behind it. */
export async function measureLag(database: Database): Promise<Lag> {
  const [lag] = await database.asEngine(sql<Lag>`
    select
      (select coalesce(sum(cardinality(ids)), 0)::float8 from acta.feed_inbox) as feed_records,
      (select date_part('epoch', clock_timestamp() - min(finished_at)) from acta.stats_inbox) as stats_seconds,
      (select date_part('epoch', clock_timestamp() - created_at) from acta.feed
        where entry > (select entry from acta.feed_readers where name = 'spans') order by entry limit 1) as spans_seconds`)
  return lag as Lag
}
