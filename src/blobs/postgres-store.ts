import { sql } from 'kysely'
import type { Database } from '../db/database.ts'
import type { BlobKey, BlobStore } from './store.ts'

const chunkBytes = 256 * 1024
const chunksPerDelete = 64

/** Each chunk is a transaction of its own, so a slow client holds neither a connection nor a snapshot. */
export class PostgresStore implements BlobStore {
  readonly name: string = 'postgres'
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  async write({ tenant_id, blob_id }: BlobKey, bytes: AsyncIterable<Buffer>): Promise<void> {
    let n = 0
    for await (const chunk of inChunks(bytes)) {
      // The commit that makes the blob ready waits for the disk, and so for these.
      await this.#database.asTenant(
        tenant_id,
        sql`insert into acta.blob_chunks select ${tenant_id}, ${blob_id}, ${n++}, ${chunk}
          from set_config('synchronous_commit', 'off', true)`,
      )
    }
  }

  async *read({ tenant_id, blob_id }: BlobKey): AsyncGenerator<Buffer> {
    for (let n = 0; ; n++) {
      const [chunk] = await this.#database.asTenant(
        tenant_id,
        sql<{ data: Buffer }>`select data from acta.blob_chunks where blob_id = ${blob_id} and n = ${n}`,
      )
      if (!chunk) return
      yield chunk.data
      if (chunk.data.length < chunkBytes) return
    }
  }

  async remove({ tenant_id, blob_id }: BlobKey): Promise<void> {
    const some = sql`delete from acta.blob_chunks where blob_id = ${blob_id} and n = any (array(
      select n from acta.blob_chunks where blob_id = ${blob_id} order by n limit ${chunksPerDelete})) returning n`
    let removed: unknown[]
    do removed = await this.#database.asTenant(tenant_id, some)
    while (removed.length === chunksPerDelete)
  }
}

/** Each chunk is valid only until the next is asked for. */
async function* inChunks(bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const chunk = Buffer.allocUnsafe(chunkBytes)
  let filled = 0
  for await (const piece of bytes) {
    for (let taken = 0; taken < piece.length;) {
      const copied = piece.copy(chunk, filled, taken)
      taken += copied
      filled = (filled + copied) % chunkBytes
      if (filled === 0) yield chunk
    }
  }
  if (filled > 0) yield chunk.subarray(0, filled)
}
