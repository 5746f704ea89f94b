import type { FastifyInstance } from 'fastify'
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client'
import type { FaultLog } from '../base/log.ts'
import { sendError } from './answer.ts'

const secondsBuckets = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60]

/** What one process shows to Prometheus. No label may hold a tenant's data, or a value that a caller chooses. */
export class Metrics {
  readonly registry: Registry = new Registry()
  readonly #readers: (() => Promise<void>)[] = []

  constructor() {
    collectDefaultMetrics({ register: this.registry })
  }

  counter(name: string, help: string, labelNames: readonly string[] = []): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] })
  }

  gauge(name: string, help: string, labelNames: readonly string[] = []): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.registry] })
  }

  histogram(name: string, help: string, labelNames: readonly string[] = [], buckets = secondsBuckets): Histogram {
    return new Histogram({ name, help, labelNames, buckets, registers: [this.registry] })
  }

  /** Readers run one after another, so that a scrape holds one connection. */
  beforeScrape(read: () => Promise<void>): void {
    this.#readers.push(read)
  }

  /** Takes no key and covers all tenants, so it never belongs on the API's own port. */
  serveOn(app: FastifyInstance, faults: FaultLog): void {
    let scraping: Promise<string> | undefined
    app.get('/metrics', (_request, reply) => {
      // Concurrent scrapes share one, so that they cannot take the worker's connections.
      scraping ??= this.#scrape().finally(() => {
        scraping = undefined
      })
      scraping.then(
        (text) => reply.type(this.registry.contentType).send(text),
        (error: unknown) => sendError(reply, error, faults),
      )
    })
  }

  async #scrape(): Promise<string> {
    for (const read of this.#readers) await read()
    return this.registry.metrics()
  }
}
