import { blobOperations } from '../../../blobs/operations.ts'
import { blobSweeper } from '../../../blobs/remove.ts'
import { openStorage } from '../../../blobs/storage.ts'
import type { Engine } from '../../../executions/execute.ts'
import { s3Settings } from '../../settings/storage.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function storageApi({ config, database, faults }: Service, _engine: Engine): Promise<Part> {
  const storage = await openStorage(database, s3Settings(config))
  return { operations: blobOperations(storage, config.ACTA_BLOB_MAX_MIB, faults) }
}

export async function storageWorker({ config, database, faults }: Service): Promise<Part> {
  return blobSweeper(await openStorage(database, s3Settings(config)), faults)
}
