import { randomBytes } from 'node:crypto'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { eventually, openBank, times } from '../support/bank.ts'
import { createClient } from '../support/client.ts'
import { runActa } from '../support/processes.ts'
import { openCollector, receive } from './support.ts'

const callerSpan = 'c0ffee0000000001'
const request = `${callerSpan} > POST /actions/:name/execute`

let bank
let collector
let traced
beforeAll(async () => {
  collector = await openCollector()
  traced = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_TIMEOUT: '30000' }
  bank = await openBank({ apiEnv: traced })
})
afterAll(async () => {
  await bank.close()
  collector.close()
})

function newTrace() {
  const id = randomBytes(16).toString('hex')
  return { id, headers: { traceparent: `00-${id}-${callerSpan}-01` } }
}
const outline = (traceId) => collector.paths(traceId).filter((path) => !/(queue|attempt \d+)$/.test(path))

async function startWorker(env = traced) {
  const worker = await bank.startWorker(env)
  onTestFinished(() => worker.stop())
  return worker
}

test('one trace leads from the caller through the request to each attempt, and holds no data', async () => {
  await startWorker()
  const { id, headers } = newTrace()
  await bank.run('fail', { state: '53100', runs: 1, account_id: 1 }, headers)
  const execution = `${request} > execute fail`
  await eventually(() => collector.paths(id)).toEqual([
    request,
    execution,
    `${execution} > attempt 1`,
    `${execution} > attempt 2`,
    `${execution} > queue`,
  ])
  expect(collector.spans.find(({ name }) => name === 'attempt 1').attributes['error.type']).toBe(
    'insufficient_resources',
  )

  const echo = await bank.run('echo', { text: 'top secret' })
  const refused = await bank.run('withdraw', { account_id: await bank.account(), amount: 1 })
  await eventually(() => outline(echo.trace_id).at(-1)).toBe('POST /actions/:name/execute > execute echo')
  await eventually(() => collector.spans.find(({ name }) => name === 'execute withdraw')).toMatchObject({
    service: 'acta-worker',
    status: { code: 2 },
    attributes: { 'error.type': 'precondition_failed', 'acta.execution_id': refused.execution_id },
  })
  for (const secret of ['top secret', refused.error.message, bank.key])
    expect(collector.bodies.join()).not.toContain(secret)
})

test('follow-ups, retries, look-ups and batches hang from what caused them, with no span twice', async () => {
  await times(2, () => startWorker())
  const account_id = await bank.account()
  const [chain, retry, lookUp, batch, atomic] = await times(5, newTrace)
  await bank.run('chain-guarded', { account_id: await bank.account(100), amount: 1 }, chain.headers)
  const failed = await bank.run('withdraw', { account_id, amount: 1 }, retry.headers)
  await bank.post(`/executions/${failed.execution_id}/retry?wait=45`, {})
  await times(2, () => bank.run('balance', { account_id }, { ...lookUp.headers, 'idempotency-key': 'once' }))
  const items = await times(2, () => ({ action: 'echo', input: {} }))
  await bank.post('/executions?wait=45', { items }, batch.headers)
  await bank.post('/executions?wait=45', { items, atomic: true }, atomic.headers)

  await eventually(() => outline(chain.id)).toContain(`${request} > execute chain-guarded > execute pay-guarded`)
  await eventually(() => outline(retry.id)).toContain(
    `${request} > execute withdraw > POST /executions/:id/retry > execute withdraw`,
  )
  await eventually(() => outline(lookUp.id)).toEqual([request, request, `${request} > execute balance`])
  for (const { id } of [batch, atomic]) {
    const post = `${callerSpan} > POST /executions`
    const expected = [post, `${post} > batch item`, `${post} > batch item > execute echo`, `${post} > execute echo`]
    await eventually(() => outline(id)).toEqual(expected)
  }
  expect(new Set(collector.spans.map(({ spanId }) => spanId)).size).toBe(collector.spans.length)
})

test('a ratio keeps whole traces, and a shutdown sends what is left', async () => {
  const sampled = { ...traced, OTEL_TRACES_SAMPLER_ARG: '0.5' }
  const [api, worker] = [await bank.startApi(sampled), await startWorker(sampled)]
  const client = createClient(api.url, bank.key)
  // Their ids differ only in a counter.
  const items = await times(60, () => ({ action: 'echo', input: {} }))
  await client.post('/executions?wait=45', { items, atomic: true })
  const traces = (await client.get('/executions?limit=60')).body.items
  expect(await Promise.all([api.stop(), worker.stop()])).toEqual([0, 0])
  expect(new Set(traces.map(({ trace_id }) => outline(trace_id).length))).toEqual(new Set([0, 2]))
})

test('a collector that never answers fails no work and no shutdown', async () => {
  let asked = 0
  const silent = await receive(() => void asked++)
  onTestFinished(silent.close)
  const env = { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${silent.url}/elsewhere` }
  const [api, worker] = [await bank.startApi(env), await startWorker(env)]
  const client = createClient(api.url, bank.key)
  await client.run('echo', {})
  await eventually(() => asked).toBeGreaterThan(1)
  expect((await client.run('echo', {})).status).toBe('success')
  expect(await Promise.all([api.stop(), worker.stop()])).toEqual([0, 0])
  for (const { lines } of [api, worker]) expect(lines.join()).toContain('Could not export spans')
})

test('once spans are off, their cursor is dropped, so that it holds back no retention', async () => {
  await (await startWorker()).stop()
  await startWorker({})
  const cursors = () => bank.value(`select count(*)::integer from acta.feed_readers where name = 'spans'`)
  expect(await cursors()).toBe(1)
  await bank.query(`update acta.feed_readers set seen_at = now() - interval '61 minutes'`)
  await bank.query('update acta.stats_upkeep set due_at = now()')
  await eventually(cursors).toBe(0)
})

test('with no endpoint, no OpenTelemetry SDK is loaded', async () => {
  const report = `import { createRequire } from 'node:module'
    process.on('exit', () => console.log([...new Set(Object.keys(createRequire(process.execPath).cache).map((path) => /node_modules.[^/]+./.exec(path)?.[0]))].join()))`
  const nodeArgs = ['--import', `data:text/javascript,${encodeURIComponent(report)}`]
  for (const service of [await bank.startApi({}, nodeArgs), await bank.startWorker({}, nodeArgs)]) {
    await service.stop()
    expect(service.lines.join()).toContain('node_modules/pg/')
    expect(service.lines.join()).not.toContain('@opentelemetry')
  }
})

test.each([
  ['OTEL_EXPORTER_OTLP_ENDPOINT', 'not a url', 'must be an http or https URL.'],
  ['OTEL_TRACES_SAMPLER_ARG', '10', 'must be a number from 0 to 1.'],
])('a bad %s is refused at start', async (name, value, cause) => {
  const { code, lines } = await runActa(['worker'], { DATABASE_URL: bank.url, [name]: value })
  expect([code, lines.join()]).toEqual([1, expect.stringContaining(`${name} ${cause}`)])
})
