import { sql } from 'kysely'
import type { FaultLog } from '../base/log.ts'
import { chore, type Loop } from '../base/loop.ts'
import type { Database } from '../db/database.ts'

/** Readers lose a conversation when it expires, so this only frees the space and need not hurry. */
export function conversationSweeper(database: Database, faults: FaultLog): Loop {
  return chore(faults, 'Could not remove expired conversations', 60_000, async () => {
    const sweep = sql<{ swept: number }>`select acta.sweep_conversations() as swept`
    const [result] = await database.asEngine(sweep, { timeoutMs: 30_000 })
    return Boolean(result?.swept)
  })
}
