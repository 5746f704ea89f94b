import { sql } from 'kysely'
import type { FaultLog } from '../../base/log.ts'
import { Loop } from '../../base/loop.ts'
import type { Database } from '../../db/database.ts'
import { backoffMs, type Lease, leaseKeeper, leaseMs } from '../../db/lease.ts'
import type { Listener } from '../../db/listener.ts'
import { type EmbeddingEndpoint, EndpointFault } from '../../models/embedding-endpoint.ts'
import { batchSize, embedBatch, probe } from './embed-batch.ts'
import { type MemoryText, storeVectors } from './store-vectors.ts'
import { readModel, recordModel } from './tenant-model.ts'

const pollMs = 5000
const firstPauseMs = 500
const longestPauseMs = 60_000
const firstRefusalMs = 60_000

interface Postponed extends Lease {
  error: string | null
  delay_ms: number
}

/** Embeds queued memories in the background, a batch of one tenant's at a time. */
export class Embedder {
  readonly #database: Database
  readonly #faults: FaultLog
  readonly #endpoint: EmbeddingEndpoint
  readonly #held = new Set<Lease>()
  readonly #stopping = new AbortController()
  readonly #loop = new Loop(() => this.#step())
  readonly #keeper: Loop
  #lastTenant = ''
  #failures = 0
  #pausedUntil = 0

  constructor(
    { database, listener, faults }: { database: Database; listener: Listener; faults: FaultLog },
    endpoint: EmbeddingEndpoint,
  ) {
    this.#database = database
    this.#faults = faults
    this.#endpoint = endpoint
    this.#keeper = leaseKeeper(database, faults, {
      table: 'acta.embedding_queue',
      idColumn: 'memory_id',
      held: this.#held,
    })
    listener.on('acta_embeddings', () => this.#loop.wake())
  }

  start(): void {
    this.#loop.start()
    this.#keeper.start()
  }

  async stop(): Promise<void> {
    this.#stopping.abort()
    await Promise.all([this.#loop.stop(), this.#keeper.stop()])
  }

  async #step(): Promise<number> {
    const pauseMs = this.#pausedUntil - performance.now()
    if (pauseMs > 0) return pauseMs
    try {
      const batch = await this.#database.asEngine(sql<Lease & MemoryText>`
        select * from acta.claim_embeddings(${this.#lastTenant}, ${batchSize}, ${leaseMs})`)
      if (!batch[0]) return pollMs
      this.#lastTenant = batch[0].tenant_id
      for (const { tenant_id, id, attempt } of batch) this.#held.add({ tenant_id, id, attempt })
      await this.#postpone(await this.#embed(this.#lastTenant, batch).catch((error) => this.#pause(error)))
      return 0
    } catch (error) {
      this.#faults.report('Could not embed memories', error)
      return pollMs
    } finally {
      this.#held.clear()
    }
  }

  /** Returns the memories that the endpoint refused. */
  async #embed(tenant: string, batch: MemoryText[]): Promise<Postponed[]> {
    const [database, endpoint, { signal }] = [this.#database, this.#endpoint, this.#stopping]
    const model =
      (await readModel(database, tenant)) ??
      (await recordModel(database, tenant, endpoint.defaultModel, await probe(endpoint, endpoint.defaultModel, signal)))
    if (model.model === null) return []
    const { embedded, refused } = await embedBatch(endpoint, model, batch, signal)
    await storeVectors(database, { tenant, modelId: model.model_id }, embedded)
    this.#failures = 0
    if (refused[0]) this.#faults.report('A memory was not embedded', new Error(refused[0].error))
    return [...this.#held].flatMap((lease) => {
      const error = refused.find(({ id }) => id === lease.id)?.error
      return error ? { ...lease, error, delay_ms: backoffMs(lease.attempt, firstRefusalMs) } : []
    })
  }

  /** The endpoint is down, so no other batch is tried meanwhile either. */
  #pause(error: unknown): Postponed[] {
    if (!(error instanceof EndpointFault)) throw error
    if (this.#stopping.signal.aborted) return [...this.#held].map((lease) => ({ ...lease, error: null, delay_ms: 0 }))
    this.#faults.report('Could not embed memories', error)
    const delay_ms = Math.max(Math.min(backoffMs(++this.#failures, firstPauseMs), longestPauseMs), error.retryAfterMs)
    // A little longer, so that the batch is due again by then.
    this.#pausedUntil = performance.now() + delay_ms + 100
    return [...this.#held].map((lease) => ({ ...lease, error: error.message, delay_ms }))
  }

  async #postpone(items: Postponed[]): Promise<void> {
    if (items.length === 0) return
    await this.#database.asEngine(sql`
      update acta.embedding_queue q set leased = false, error = i.error, due_at = now() + delay_ms * interval '1 ms'
      from json_to_recordset(${JSON.stringify(items)}) i (tenant_id text, id uuid, attempt integer, error text, delay_ms integer)
      where q.tenant_id = i.tenant_id and memory_id = id and attempts = attempt and leased`)
  }
}
