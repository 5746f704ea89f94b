import { sql } from 'kysely'
import type { FaultLog } from '../base/log.ts'
import { chore, type Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'

export type FeedKind = 'outcome' | 'approval_request' | 'event'

declare module '../db/tables.ts' {
  interface Tables {
    'acta.feed': { tenant_id: string; position: string; entry: string; kind: FeedKind; ids: string[]; created_at: Date }
    'acta.feed_heads': { tenant_id: string; position: string; entry: string }
  }
}

/** Numbers what has committed since the last call. Returns whether more may be left. */
export async function advanceFeed(database: Database): Promise<boolean> {
  const [result] = await database.asEngine(sql<{ more: boolean }>`select acta.advance_feed() as more`)
  return result?.more ?? false
}

/** Keeps the inbox short while nobody reads the feed. */
export function feedKeeper(database: Database, faults: FaultLog): Loop {
  return chore(faults, 'Could not advance the feed', 250, () => advanceFeed(database))
}
