import { createHash } from 'node:crypto'
import { type RawBuilder, sql } from 'kysely'
import { invalidInput } from '../base/errors.ts'
import { blobColumns, type StoredBlob } from './blob.ts'
import type { Storage } from './storage.ts'
import type { BlobKey } from './store.ts'

export interface NewBlob {
  tenant_id: string
  /** An upload by default. */
  kind?: StoredBlob['kind']
  agent_id?: string
  name?: string
  media_type: string
  /** If given, bytes with another hash are refused. */
  sha256?: string
}

/** A statement that commits together with a blob. If it returns no row, the blob is dropped and `refusal` thrown. */
export interface Companion {
  statement(blobId: string): RawBuilder<unknown>
  refusal(): Error
}

/** Resolves once the blob is durable. If `bytes` or the store fails, nothing of it is ever visible. */
export async function writeBlob(
  { database, stores: [store] }: Storage,
  { tenant_id, kind = 'upload', agent_id, name, media_type, sha256: expected }: NewBlob,
  bytes: AsyncIterable<Buffer> | Iterable<Buffer>,
  companion?: Companion,
): Promise<StoredBlob> {
  const [key] = (await database.asEngine(sql<BlobKey>`
    insert into acta.blobs (tenant_id, blob_id, kind, agent_id, name, media_type, store, sweep_at)
    values (${tenant_id}, (acta.new_execution_ids(now(), 1))[1], ${kind}, ${agent_id}, ${name}, ${media_type},
      ${store.name}, now() + interval '1 hour')
    returning tenant_id, blob_id`)) as [BlobKey]
  const beingWritten = sql`tenant_id = ${tenant_id} and blob_id = ${key.blob_id} and status = 'writing'`

  const hash = createHash('sha256')
  let size = 0
  async function* measured(): AsyncGenerator<Buffer> {
    for await (const piece of bytes) {
      hash.update(piece)
      size += piece.length
      yield piece
    }
  }

  try {
    await store.write(key, measured())
    const sha256 = hash.digest('hex')
    if (expected !== undefined && expected.toLowerCase() !== sha256) {
      throw invalidInput([{ path: 'sha256', message: `The bytes that arrived have the hash ${sha256}.` }])
    }
    const [blob] = await database.asEngine(sql<StoredBlob>`
      with companion as (${companion?.statement(key.blob_id) ?? sql`select`}), ready as (
        update acta.blobs set status = 'ready', size = ${size}, sha256 = decode(${sha256}, 'hex'), sweep_at = null
        where ${beingWritten} and exists (select from companion) returning *)
      select ${blobColumns} from ready, acta.require_flush()`)
    if (blob) return blob
    await store.remove(key)
    throw companion?.refusal() ?? new Error('The blob took over an hour to write, and was swept.')
  } catch (error) {
    // This only hastens the sweep, so its own failure must not hide the cause.
    await database.asEngine(sql`update acta.blobs set sweep_at = now() where ${beingWritten}`).catch(() => {})
    throw error
  }
}
