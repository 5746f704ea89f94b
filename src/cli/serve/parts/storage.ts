import { blobOperations } from '../../../blobs/operations.ts'
import { blobSweeper } from '../../../blobs/remove.ts'
import { openStorage } from '../../../blobs/storage.ts'
import { retentionKeeper } from '../../../record/retention/pass.ts'
import { s3Settings } from '../../settings/storage.ts'
import { type Part, startParts, stopParts } from '../part.ts'
import type { Service } from '../service.ts'

export async function storageApi({ config, database, faults }: Service): Promise<Part> {
  const storage = await openStorage(database, s3Settings(config))
  return { operations: blobOperations(storage, config.ACTA_BLOB_MAX_MIB, faults) }
}

export async function storageWorker({ config, database, faults }: Service): Promise<Part> {
  const storage = await openStorage(database, s3Settings(config))
  const loops = [blobSweeper(storage, faults), retentionKeeper(storage, faults)]
  return { start: () => startParts(loops), stop: () => stopParts(loops) }
}
