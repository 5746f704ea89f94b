import { sql } from 'kysely'
import type { FaultLog } from '../../base/log.ts'
import { chore, type Loop } from '../../base/loop.ts'
import type { Database } from '../../db/database.ts'

/** Runs in the API too, since the backlog is most worth sampling while no worker runs. */
export function statsKeeper(database: Database, faults: FaultLog): Loop {
  return chore(faults, 'Could not roll up the statistics', 1000, async () => {
    const [result] = await database.asEngine(sql<{ more: boolean }>`select acta.roll_up_stats() as more`)
    if (result?.more) return true
    await database.asEngine(sql`select acta.keep_stats()`)
    return false
  })
}
