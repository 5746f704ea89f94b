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
  readonly #tenants = new Map<string, LimitFunction>()

  constructor(database: Database, size: number) {
    this.#database = database
    this.#share = Math.ceil(size * 0.7)
  }

  async use<Result>(tenantId: string, read: (database: Database) => Promise<Result>): Promise<Result> {
    const limit = this.#tenants.get(tenantId) ?? pLimit(this.#share)
    this.#tenants.set(tenantId, limit)
    if (limit.pendingCount >= mostWaitingPerTenant) {
      throw new ActaError('unavailable', "Too many of this tenant's reads are waiting.")
    }
    return limit(read, this.#database)
  }
}
