import type { SharedPool } from '../../db/shared-pool.ts'
import { type FeedPage, readFeedPage } from './page.ts'

/** One tenant's feed, as this process knows it. Streams that are at the same position share one read. */
export class Tail {
  /** The last position known to exist. */
  head: number = 0
  readonly #tenantId: string
  readonly #reads: SharedPool
  readonly #reading = new Map<number, Promise<FeedPage>>()

  constructor(tenantId: string, reads: SharedPool) {
    this.#tenantId = tenantId
    this.#reads = reads
  }

  /** No page goes past `head`, so streams that have caught up meet there, and share from then on. */
  pageAfter(position: number): Promise<FeedPage> {
    const page =
      this.#reading.get(position) ??
      this.#reads
        .use(this.#tenantId, (pool) => readFeedPage(pool, this.#tenantId, position, this.head))
        .finally(() => this.#reading.delete(position))
    this.#reading.set(position, page)
    return page
  }
}
