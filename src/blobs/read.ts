import { createHash } from 'node:crypto'
import { Readable } from 'node:stream'
import { sql } from 'kysely'
import { z } from 'zod'
import type { Page } from '../base/fields.ts'
import { UserError } from '../base/user-error.ts'
import { blobColumns, type StoredBlob } from './blob.ts'
import { type Storage, storeNamed } from './storage.ts'

export interface BlobFilter {
  kind: StoredBlob['kind']
  agent_id?: string
  limit: number
  cursor?: string
}

/** Row-level security keeps it to the tenant. Whether a key may see it is for the caller to decide. */
export async function findBlob({ database }: Storage, tenantId: string, id: string): Promise<StoredBlob | undefined> {
  if (!z.regexes.guid.test(id)) return undefined
  const [blob] = await database.asTenant(
    tenantId,
    sql<StoredBlob>`select ${blobColumns} from acta.blobs where blob_id = ${id} and status = 'ready'`,
  )
  return blob
}

/** Newest first. */
export async function listBlobs(
  { database }: Storage,
  tenantId: string,
  { kind, agent_id, limit, cursor }: BlobFilter,
): Promise<Page<StoredBlob>> {
  const found = await database.asTenant(
    tenantId,
    sql<StoredBlob>`select ${blobColumns} from acta.blobs
      where status = 'ready' and kind = ${kind} and ${agent_id === undefined ? sql`true` : sql`agent_id = ${agent_id}`}
        and ${cursor === undefined ? sql`true` : sql`blob_id < ${cursor}`}
      order by blob_id desc limit ${limit + 1}`,
  )
  const items = found.slice(0, limit)
  return { items, next_cursor: found.length > limit ? (items.at(-1) as StoredBlob).blob_id : null }
}

/** Rejects if the first bytes cannot be read. Read the stream to its end, or destroy it. */
export async function readBlob(storage: Storage, tenant_id: string, blob: StoredBlob): Promise<Readable> {
  const pieces = checked(blob, storeNamed(storage, blob.store).read({ tenant_id, blob_id: blob.blob_id }))
  const first = await pieces.next()
  const stream = Readable.from(pieces, { objectMode: false })
  if (!first.done) stream.unshift(first.value)
  return stream
}

/** Holds the last piece back until the hash is known to match, so that a damaged blob never arrives at full length. */
async function* checked({ blob_id, size, sha256 }: StoredBlob, bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const hash = createHash('sha256')
  let seen = 0
  let held: Buffer | undefined
  for await (const piece of bytes) {
    if (piece.length === 0) continue
    hash.update(piece)
    seen += piece.length
    if (seen > size) break
    if (held) yield held
    held = piece
  }
  if (hash.digest('hex') !== sha256) {
    throw new UserError(`Blob ${blob_id} is damaged, or was deleted just now: its bytes do not match its hash.`)
  }
  if (held) yield held
}
