import pLimit, { type LimitFunction } from 'p-limit'
import { ActaError } from '../base/errors.ts'
import type { Database } from './database.ts'

const mostWaitingPerTenant = 2000

/**
 * Connections for reads whose length a caller controls: look-ups, validation and lists. They are apart from those
 * that accept work, and no tenant can hold them all.
 */
export class SharedPool {
  readonly #database: Database
  readonly #share: number
  readonly #tenants = new Map<string, { limit: LimitFunction; waiting: number }>()

  constructor(database: Database, size: number) {
    this.#database = database
    this.#share = Math.ceil(size * 0.7)
  }

  /** `count` is how many requests the read serves. */
  async use<Result>(tenantId: string, read: (database: Database) => Promise<Result>, count = 1): Promise<Result> {
    const tenant = this.#tenants.getOrInsertComputed(tenantId, () => ({ limit: pLimit(this.#share), waiting: 0 }))
    if (tenant.waiting >= mostWaitingPerTenant) {
      throw new ActaError('unavailable', "Too many of this tenant's reads are waiting.")
    }
    tenant.waiting += count
    return tenant.limit(() => {
      tenant.waiting -= count
      return read(this.#database)
    })
  }
}
