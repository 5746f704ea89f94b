import { LRUCache } from 'lru-cache'
import { ActaError } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import type { Caller } from './caller.ts'
import { hashKey } from './keys.ts'

/** How long a revoked key can still be accepted. */
const trustMs = 750

export class Authenticator {
  readonly #database: Database
  readonly #callers: LRUCache<string, Caller>

  constructor(database: Database) {
    this.#database = database
    this.#callers = new LRUCache({
      max: 10_000,
      ttl: trustMs,
      ttlResolution: 20,
      ignoreFetchAbort: true,
      fetchMethod: (key) => this.#lookUp(key),
    })
  }

  /** The caller, if the key was checked a moment ago. */
  recall(key: string): Caller | undefined {
    return this.#callers.get(key)
  }

  /** Concurrent calls with one key share a query. */
  authenticate(key: string): Promise<Caller> {
    return this.#callers.forceFetch(key)
  }

  async #lookUp(key: string): Promise<Caller> {
    const [caller] = await this.#database.asEngine(
      this.#database.kysely
        .selectFrom('acta.api_keys as key')
        .innerJoin('acta.tenants as tenant', 'tenant.tenant_id', 'key.tenant_id')
        .innerJoin('acta.agents as agent', (on) =>
          on.onRef('agent.tenant_id', '=', 'key.tenant_id').onRef('agent.agent_id', '=', 'key.agent_id'),
        )
        .select([
          'key.tenant_id',
          'key.agent_id',
          'key_id',
          'scopes',
          'key.actions',
          'key.claims',
          'rate_limit',
          'backlog_limit',
        ])
        .where('key_hash', '=', hashKey(key))
        .where('revoked_at', 'is', null)
        .$castTo<Caller>(),
    )
    if (!caller) throw new ActaError('unauthorized', 'This key is unknown or revoked.')
    return caller
  }
}
