import { UserError } from '../base/user-error.ts'
import type { Database } from '../db/database.ts'
import { PostgresStore } from './postgres-store.ts'
import type { S3Settings } from './s3-store.ts'
import type { BlobStore } from './store.ts'

/** What every function on blobs takes. */
export interface Storage {
  database: Database
  /** New blobs go to the first. */
  stores: [BlobStore, ...BlobStore[]]
}

export async function openStorage(database: Database, s3?: S3Settings): Promise<Storage> {
  const postgres = new PostgresStore(database)
  if (!s3) return { database, stores: [postgres] }
  const { S3Store } = await import('./s3-store.ts')
  return { database, stores: [new S3Store(s3), postgres] }
}

export function storeNamed({ stores }: Storage, name: string): BlobStore {
  const store = stores.find((known) => known.name === name)
  if (!store) throw new UserError(`This blob is in ${name}, which the ACTA_S3_* settings do not name.`)
  return store
}
