export interface BlobKey {
  tenant_id: string
  blob_id: string
}

/** Holds bytes, and knows nothing else of a blob. */
export interface BlobStore {
  /** What `acta.blobs.store` records. */
  readonly name: string
  write(key: BlobKey, bytes: AsyncIterable<Buffer>): Promise<void>
  /** Unchecked: it can end early, or give other bytes than were written. */
  read(key: BlobKey): AsyncIterable<Buffer>
  /** Also removes what an unfinished write left. Repeating it is harmless. */
  remove(key: BlobKey): Promise<void>
}
