import { sql } from 'kysely'
import type { FaultLog } from '../../base/log.ts'
import { chore, type Loop } from '../../base/loop.ts'
import type { Database } from '../../db/database.ts'
import type { Listener } from '../../db/listener.ts'
import { type ChatModels, ModelFailure } from '../../models/chat.ts'
import { writeTimeoutMs } from '../store.ts'
import { type Source, summarise } from './summarise.ts'

const restMs = 600_000
const leaseMs = 900_000
const passMs = 3_600_000

interface Claim {
  lease: string
  model: string
  sources: Source[] | null
}

/** Writes one summary at a time. Any number of workers can run one. */
export class Compactor {
  readonly #database: Database
  readonly #models: ChatModels
  readonly #loop: Loop
  readonly #stopping = new AbortController()

  constructor(
    { database, listener, faults }: { database: Database; listener: Listener; faults: FaultLog },
    models: ChatModels,
  ) {
    this.#database = database
    this.#models = models
    this.#loop = chore(faults, 'Could not compact memories', restMs, async () => {
      const [claim] = await database.asEngine(
        sql<Claim>`select * from acta.claim_compaction(${models.providers}, ${leaseMs})`,
        { timeoutMs: writeTimeoutMs },
      )
      if (!claim) return false
      await this.#compact(claim)
      return true
    })
    listener.on('acta_compaction', () => this.#loop.wake())
  }

  start(): void {
    this.#loop.start()
  }

  stop(): Promise<void> {
    this.#stopping.abort()
    return this.#loop.stop()
  }

  async #compact({ lease, model, sources }: Claim): Promise<void> {
    if (!sources) return this.#release(lease, passMs)
    try {
      const { text, input_tokens, output_tokens } = await summarise(this.#models, model, sources, this.#stopping.signal)
      const versions = JSON.stringify(sources.map(({ memory_id, version }) => ({ memory_id, version })))
      const usage = JSON.stringify({ model, input_tokens, output_tokens })
      await this.#database.asEngine(sql`select acta.store_summary(${lease}, ${versions}, ${text}, ${usage})`, {
        timeoutMs: writeTimeoutMs,
      })
    } catch (error) {
      if (this.#stopping.signal.aborted) return this.#release(lease, 0)
      if (!(error instanceof ModelFailure)) throw error
      await this.#release(lease, Math.max(error.kind === 'transient' ? restMs : passMs, error.retryAfterMs), error)
    }
  }

  async #release(lease: string, waitMs: number, failure?: ModelFailure): Promise<void> {
    await this.#database.asEngine(sql`
      update acta.compaction_rules
      set lease = null, next_pass_at = now() + ${waitMs} * interval '1 ms', last_error = ${failure?.message ?? null}
      where lease = ${lease}`)
  }
}
