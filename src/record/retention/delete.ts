import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'kysely'
import type { Database } from '../../db/database.ts'
import { sqlState } from '../../db/faults.ts'
import { statementLimit } from './archive.ts'
import type { Deleting, Place, Trimming } from './place.ts'

const batchSize = 1000
const lockNotAvailable = '55P03'
/** Leaves the step well within its lease. */
const mostStepMs = 10_000

/** Deletes archived records in small transactions. Returns where to go on, and how many went. */
export async function deleteArchived(
  database: Database,
  tenantId: string,
  place: Deleting,
  stop?: AbortSignal,
): Promise<{ next: Place; deleted: number }> {
  const { kind, archive_id, ids } = place
  const deadline = performance.now() + mostStepMs
  let deleted = 0
  for (let done = 0; done < ids.length;) {
    if (stop?.aborted || performance.now() > deadline) return { next: { ...place, ids: ids.slice(done) }, deleted }
    const batch = ids.slice(done, done + batchSize)
    try {
      const [result] = await database.asEngine(
        sql<{ count: number }>`select acta.delete_archived(${tenantId}, ${kind}, ${archive_id}, ${batch}) as count`,
        // Calls can wait for its locks, so it does not wait for the disk. The commit that saves the place does.
        { ...statementLimit, setup: ['set local synchronous_commit = off'] },
      )
      deleted += result?.count ?? 0
      done += batch.length
    } catch (error) {
      if (sqlState(error) !== lockNotAvailable) throw error
      await sleep(1000)
    }
  }
  return { next: place.next, deleted }
}

/** Null when the pass is over. */
export async function trimFeed(database: Database, tenantId: string, { after }: Trimming): Promise<Trimming | null> {
  const [trimmed] = await database.asEngine(
    sql<{ last: string | null }>`select acta.trim_feed(${tenantId}, ${after}) as last`,
    statementLimit,
  )
  return trimmed?.last ? { step: 'trim', after: trimmed.last } : null
}
