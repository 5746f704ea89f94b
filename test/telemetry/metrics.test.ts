import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually, openBank, times } from '../support/bank.ts'
import { scrape } from './support.ts'

let bank
let apiMetrics
let worker
beforeAll(async () => {
  bank = await openBank({ apiEnv: { ACTA_API_METRICS_PORT: '0' } })
  apiMetrics = JSON.parse(bank.api.lines.find((line) => line.includes('metrics ready'))).url
})
afterAll(() => bank.close())

test("the API's own port has no metrics, and by default no other is opened", async () => {
  expect((await bank.get('/metrics')).status).toBe(404)
  const plain = await bank.startApi()
  expect(plain.lines.join()).not.toContain('metrics')
  await plain.stop()
})

test('a request is in flight while it waits, and counts as 499 if its client leaves', async () => {
  const id = await bank.submit('echo', {})
  const leave = new AbortController()
  const headers = { authorization: `Bearer ${bank.key}` }
  const waiting = fetch(`${bank.api.url}/executions/${id}?wait=60`, { headers, signal: leave.signal }).catch(() => {})
  const inFlight = 'acta_http_requests_in_flight{operation="get_execution"}'
  await eventually(() => scrape(apiMetrics)).toMatchObject({ [inFlight]: 1, acta_waiters: 1 })
  leave.abort()
  await waiting
  const left = 'acta_http_requests_total{operation="get_execution",status="499"}'
  await eventually(() => scrape(apiMetrics)).toMatchObject({ [inFlight]: 0, [left]: 1 })
})

test('requests count by operation and status, and executions by action and outcome', async () => {
  worker = await bank.startWorker({ ACTA_WORKER_HEALTH_PORT: '0' })
  const account_id = await bank.account()
  await times(3, () => bank.run('deposit', { account_id, amount: 1 }))
  await bank.run('withdraw', { account_id, amount: 9 })
  await bank.run('balance', { account_id })
  await eventually(() => scrape(apiMetrics)).toMatchObject({
    'acta_http_requests_total{operation="execute_action",status="200"}': 4,
    'acta_http_requests_total{operation="execute_action",status="409"}': 1,
    'acta_http_request_duration_seconds_count{operation="execute_action"}': 6,
  })
  await eventually(() => scrape(worker.url)).toMatchObject({
    'acta_executions_total{action="deposit",outcome="success"}': 3,
    'acta_executions_total{action="withdraw",outcome="refused"}': 1,
    'acta_executions_total{action="withdraw",outcome="failed"}': 0,
    'acta_executions_total{action="balance",outcome="success"}': 1,
    'acta_execution_duration_seconds_bucket{le="100",action="deposit"}': 3,
    'acta_execution_duration_seconds_count{action="deposit"}': 3,
    'acta_queue_depth{state="ready"}': 0,
    acta_group_size_sum: 5,
    acta_stats_lag_seconds: 0,
    acta_feed_lag_records: 0,
    acta_workers: 1,
    process_resident_memory_bytes: expect.any(Number),
  })
})

test('a conflict is counted', async () => {
  await bank.run('fail', { state: '40001', runs: 1, account_id: 1 })
  expect((await scrape(worker.url)).acta_group_conflicts_total).toBeGreaterThan(0)
})

test('no label holds a tenant, an agent, or what a caller chose', async () => {
  await bank.get('/chosen-path')
  await bank.execute('chosen-action', {})
  const names = Object.keys({ ...(await scrape(apiMetrics)), ...(await scrape(worker.url)) })
  expect(names).toContain('acta_http_requests_total{operation="other",status="404"}')
  expect(names.join()).not.toMatch(/chosen|acme|teller/)
})
