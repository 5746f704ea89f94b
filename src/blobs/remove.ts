import { sql } from 'kysely'
import type { FaultLog } from '../base/log.ts'
import { chore, type Loop } from '../base/loop.ts'
import { type Storage, storeNamed } from './storage.ts'
import type { BlobKey } from './store.ts'

/** Hides the blob at once. A worker then removes its bytes. */
export async function deleteBlob({ database }: Storage, tenantId: string, id: string): Promise<void> {
  await database.asEngine(sql`
    update acta.blobs set status = 'deleted', sweep_at = now() from acta.require_flush()
    where tenant_id = ${tenantId} and blob_id = ${id} and status = 'ready'`)
}

/** Removes one blob that was deleted or never finished. Returns whether there was one. */
export async function sweepBlob(storage: Storage): Promise<boolean> {
  const { database, stores } = storage
  // Marking it stops a late writer from making it ready. If this process fails, another tries in a minute.
  const [blob] = await database.asEngine(sql<BlobKey & { store: string }>`
    update acta.blobs set status = 'deleted', sweep_at = now() + interval '1 minute'
    where (tenant_id, blob_id) = (
      select tenant_id, blob_id from acta.blobs where sweep_at <= now() and store = any (${stores.map(({ name }) => name)})
      order by sweep_at limit 1 for no key update skip locked)
    returning tenant_id, blob_id, store, acta.require_flush()`)
  if (!blob) return false
  await storeNamed(storage, blob.store).remove(blob)
  await database.asEngine(sql`delete from acta.blobs where tenant_id = ${blob.tenant_id} and blob_id = ${blob.blob_id}`)
  return true
}

export function blobSweeper(storage: Storage, faults: FaultLog): Loop {
  return chore(faults, 'Could not remove a blob', 5000, () => sweepBlob(storage))
}
