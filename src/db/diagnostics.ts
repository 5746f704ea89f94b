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

/** Counts the unfinished executions of all tenants. A state with none has no row. */
export function measureQueue(database: Database): Promise<QueueState[]> {
  return database.asEngine(sql<QueueState>`
    select
      case when status <> 'pending' then status when ready_at > now() then 'delayed' when blocked then 'blocked' else 'ready' end as state,
      count(*)::integer as depth,
      date_part('epoch', clock_timestamp() - min(greatest(created_at, run_at))) as oldest_age_seconds
    from acta.execution_queue group by 1`)
}
