import { setTimeout as sleep } from 'node:timers/promises'
import type { FaultLog } from '../../base/log.ts'
import { chore, type Loop } from '../../base/loop.ts'
import type { Storage } from '../../blobs/storage.ts'
import { archive } from './archive.ts'
import { deleteArchived, trimFeed } from './delete.ts'
import { type Place, placeAfter, type RecordKind } from './place.ts'
import { requireRetention } from './policy.ts'
import { lostTurn, placeUpdate, saveFailure, type Turn, takeTurn } from './turn.ts'

export type Deleted = Record<`${RecordKind}s`, number>

const idleMs = 5000

/** Does a few seconds' work at most. `next` is null when the pass is over. */
async function takeStep(
  storage: Storage,
  turn: Turn,
  place: Place,
  stop?: AbortSignal,
): Promise<{ next: Place | null; deleted?: number }> {
  const { database } = storage
  try {
    if (place.step === 'archive') return { next: await archive(storage, turn, place, stop) }
    if (place.step === 'delete') return await deleteArchived(database, turn.tenant_id, place, stop)
    return { next: await trimFeed(database, turn.tenant_id, place) }
  } catch (error) {
    await saveFailure(database, turn, error as Error)
    throw error
  }
}

/** A worker's share. Tenants take turns step by step, so that a large one holds up no other. */
export function retentionKeeper(storage: Storage, faults: FaultLog): Pick<Loop, 'start' | 'stop'> {
  const stopping = new AbortController()
  const loop = chore(faults, 'Retention failed', idleMs, async () => {
    const turn = await takeTurn(storage.database)
    if (!turn) return false
    const { next } = await takeStep(storage, turn, turn.place ?? placeAfter(), stopping.signal)
    await storage.database.asEngine(placeUpdate(turn, next, false))
    return true
  })
  return {
    start: () => loop.start(),
    stop() {
      stopping.abort()
      return loop.stop()
    },
  }
}

/** Makes one whole pass now. It waits while another process has the tenant's turn. */
export async function runPass(storage: Storage, tenantId: string, onWait?: () => void): Promise<Deleted> {
  const { database } = storage
  let turn = await takeTurn(database, tenantId)
  if (!turn) await requireRetention(database, tenantId).then(onWait)
  while (!turn) {
    await sleep(500)
    await requireRetention(database, tenantId)
    turn = await takeTurn(database, tenantId)
  }
  const total: Deleted = { executions: 0, events: 0, messages: 0 }
  // What an interrupted pass has archived is deleted first, or it would be archived twice.
  let place: Place | null = turn.place?.step === 'delete' ? { ...turn.place, next: placeAfter() } : placeAfter()
  while (place) {
    const { next, deleted = 0 } = await takeStep(storage, turn, place)
    if (place.step === 'delete') total[`${place.kind}s`] += deleted
    const saved = await database.asEngine(placeUpdate(turn, next, next !== null))
    if (saved.length === 0) throw lostTurn()
    place = next
  }
  return total
}
