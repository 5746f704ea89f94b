import type { FastifyInstance } from 'fastify'
import { Gauge, Registry } from 'prom-client'
import type { FaultLog } from '../base/log.ts'
import type { Database } from '../db/database.ts'
import { findOldestSnapshot, measureQueue, queueStates, type SnapshotHolder } from '../db/diagnostics.ts'
import { sendError } from './answer.ts'

const holderLabels = ['kind', 'pid', 'name', 'application', 'username'] as const
/** Naming every passing transaction would start a new time series at each scrape. */
const namedAfterSeconds = 5

class Metrics {
  readonly registry = new Registry()
  readonly #database: Database
  readonly #depth = this.#gauge('acta_queue_depth', 'Unfinished executions.', ['state'])
  readonly #readyAge = this.#gauge('acta_queue_oldest_ready_age_seconds', 'The age of the oldest ready execution.')
  readonly #snapshotSeconds = this.#gauge(
    'acta_oldest_snapshot_age_seconds',
    'How long the oldest snapshot or transaction has held back vacuum.',
    holderLabels,
  )
  readonly #snapshotTransactions = this.#gauge(
    'acta_oldest_snapshot_age_transactions',
    'How many transactions have written since it began.',
  )
  #watched = { identity: '', since: 0 }

  constructor(database: Database) {
    this.#database = database
  }

  async scrape(): Promise<string> {
    const queue = await measureQueue(this.#database)
    const holder = await findOldestSnapshot(this.#database)
    for (const state of queueStates) this.#depth.set({ state }, queue.find((row) => row.state === state)?.depth ?? 0)
    this.#readyAge.set(queue.find(({ state }) => state === 'ready')?.oldest_age_seconds ?? 0)

    const seconds = holder ? (holder.age_seconds ?? this.#secondsWatched(holder)) : 0
    const labels = holder && seconds >= namedAfterSeconds ? holderLabels.map((name) => [name, holder[name] ?? '']) : []
    this.#snapshotSeconds.reset()
    this.#snapshotSeconds.set(Object.fromEntries(labels), seconds)
    this.#snapshotTransactions.set(holder?.age_transactions ?? 0)
    return this.registry.metrics()
  }

  /** Where PostgreSQL gives no age, the holder is at least as old as the first scrape that saw it. */
  #secondsWatched({ pid, name, horizon }: SnapshotHolder): number {
    const identity = JSON.stringify([pid, name, horizon])
    if (identity !== this.#watched.identity) this.#watched = { identity, since: performance.now() }
    return (performance.now() - this.#watched.since) / 1000
  }

  #gauge(name: string, help: string, labelNames: readonly string[] = []): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.registry] })
  }
}

/** Takes no key and covers all tenants, so it belongs on the worker's health port and never on the API's. */
export function addMetricsRoute(app: FastifyInstance, database: Database, faults: FaultLog): void {
  const metrics = new Metrics(database)
  let scraping: Promise<string> | undefined
  app.get('/metrics', (_request, reply) => {
    // Concurrent scrapes share one, so that they cannot take the worker's connections.
    scraping ??= metrics.scrape().finally(() => {
      scraping = undefined
    })
    scraping.then(
      (text) => reply.type(metrics.registry.contentType).send(text),
      (error: unknown) => sendError(reply, error, faults),
    )
  })
}
