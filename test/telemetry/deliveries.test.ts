import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { createDestination } from '../../src/outbox/destinations.ts'
import { eventually, openBank } from '../support/bank.ts'
import { openCollector, receive, scrape } from './support.ts'

const project = fileURLToPath(new URL('../fixtures/telemetry/sender', import.meta.url))
const traceparents = []
let bank
let collector
let shop
let worker

beforeAll(async () => {
  collector = await openCollector()
  // The first order gets through at its second try, and the second never.
  shop = await receive(({ headers }) => (traceparents.push(headers.traceparent) === 2 ? 200 : 500))
  const traced = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_TIMEOUT: '30000' }
  bank = await openBank({ project, apiEnv: traced })
  await createDestination(bank.database, 'shop', {
    url: shop.url,
    timeout_ms: 120_000,
    max_attempts: 2,
    backoff_ms: 100,
  })
  worker = await bank.startWorker({ ...traced, ACTA_WORKER_HEALTH_PORT: '0' })
})
afterAll(async () => {
  await bank.close()
  collector.close()
  shop.close()
})

test("each try is a span under its execution, and the receiver's parent", async () => {
  const { trace_id } = await bank.run('order', { id: 1 })
  const path = 'POST /actions/:name/execute > execute order > deliver shop'
  await eventually(() => collector.paths(trace_id).filter((other) => other === path).length).toBe(2)
  const tries = collector.spans.filter(({ traceId, name }) => traceId === trace_id && name === 'deliver shop')
  tries.sort((a, b) => a.attributes['acta.attempt'] - b.attributes['acta.attempt'])
  expect(tries.map(({ spanId }) => `00-${trace_id}-${spanId}-01`)).toEqual(traceparents.slice(0, 2))
  expect(tries.map(({ status }) => status.code ?? 0)).toEqual([2, 0])
  expect(collector.bodies.join()).not.toContain(shop.url)
})

test('tries, dead letters and the backlog are counted by destination', async () => {
  await bank.run('order', { id: 2 })
  await eventually(() => scrape(worker.url)).toMatchObject({
    'acta_delivery_attempts_total{destination="shop",outcome="delivered"}': 1,
    'acta_delivery_attempts_total{destination="shop",outcome="failed"}': 3,
    'acta_delivery_duration_seconds_count{destination="shop"}': 4,
    'acta_outbox_dead_letters{destination="shop"}': 1,
    'acta_outbox_pending{destination="shop"}': 0,
    'acta_outbox_pending{destination="absent"}': 2,
  })
})
