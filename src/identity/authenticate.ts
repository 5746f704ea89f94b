import { sql } from 'kysely'
import { LRUCache } from 'lru-cache'
import { ActaError } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import { type Mergeable, Merger } from '../db/merger.ts'
import type { Caller } from './caller.ts'
import { hashKey } from './keys.ts'

/** How long a revoked key can still be accepted. */
const trustMs = 750

export class Authenticator {
  /** With many keys in use, nearly every request would otherwise cost a query. */
  readonly #merger: Merger<Mergeable & { hash: Buffer }, Caller | undefined>
  readonly #callers: LRUCache<string, Caller>

  constructor(database: Database) {
    this.#merger = new Merger({
      subject: 'Keys to check',
      mergeLimit: { rows: 500, characters: Number.POSITIVE_INFINITY },
      waitingLimit: { rows: 20_000, characters: Number.POSITIVE_INFINITY },
      run: (keys) =>
        findCallers(
          database,
          keys.map(({ hash }) => hash),
        ),
    })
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
    const caller = await this.#merger.add({ json: '', hash: hashKey(key) })
    if (!caller) throw new ActaError('unauthorized', 'This key is unknown or revoked.')
    return caller
  }
}

async function findCallers(database: Database, hashes: Buffer[]): Promise<(Caller | undefined)[]> {
  const rows = await database.asEngine(
    database.kysely
      .selectFrom('acta.api_keys as key')
      .innerJoin('acta.tenants as tenant', 'tenant.tenant_id', 'key.tenant_id')
      .innerJoin('acta.agents as agent', (on) =>
        on.onRef('agent.tenant_id', '=', 'key.tenant_id').onRef('agent.agent_id', '=', 'key.agent_id'),
      )
      .select([
        'key.tenant_id',
        'key.agent_id',
        'key_id',
        'key_hash',
        'scopes',
        'key.actions',
        'key.claims',
        'rate_limit',
        'backlog_limit',
      ])
      .where('key_hash', '=', sql<Buffer>`any(${hashes})`)
      .where('revoked_at', 'is', null)
      .$castTo<Caller & { key_hash: Buffer }>(),
  )
  const byHash = new Map(rows.map(({ key_hash, ...caller }) => [key_hash.toString('hex'), caller]))
  return hashes.map((hash) => byHash.get(hash.toString('hex')))
}
