import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { request } from 'node:http'
import { connect } from 'node:net'
import { json, text } from 'node:stream/consumers'
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { openBank, times } from '../support/bank.ts'
import { cappedEnv, keys, list, long, mib, peakMib } from './support.ts'

let bank
beforeAll(async () => {
  bank = await openBank({ apiEnv: { ...cappedEnv, ACTA_BLOB_MAX_MIB: '1' } })
})
afterAll(() => bank.close())
afterEach(async () => {
  expect((await bank.get('/me')).status).toBe(200)
  expect(peakMib(bank.api.pid)).toBeLessThan(400)
})

const execute = '/actions/deposit/execute'
const id = randomUUID()
const many = (count, item) => Array(count).fill(item)

function open(path, headers) {
  const type = path === '/blobs' ? 'application/octet-stream' : 'application/json'
  return request(bank.api.url + path, {
    method: 'POST',
    agent: false,
    headers: { authorization: `Bearer ${bank.key}`, 'content-type': type, connection: 'keep-alive', ...headers },
  }).on('error', () => {})
}

async function expectTooLarge(sending, most) {
  const [answer] = await once(sending, 'response')
  expect(await json(answer)).toMatchObject({ status: 413, detail: expect.stringContaining(`${most} MiB`) })
  sending.destroy()
}

const bodyLimits = [
  [execute, 4],
  ['/mcp', 4],
  ['/blobs', 1],
]

test.each(bodyLimits)('%s refuses a length over %i MiB before any of the body is sent', async (path, most) => {
  for (const length of [most * mib + 1, 2 ** 40]) {
    const sending = open(path, { 'content-length': length })
    sending.flushHeaders()
    await expectTooLarge(sending, most)
  }
})

test.each(bodyLimits)('%s refuses a stream past %i MiB before it ends', async (path, most) => {
  const sending = open(path)
  sending.write(long(most * mib + 1))
  await expectTooLarge(sending, most)
})

test.each([
  ['a long header', `GET /me HTTP/1.1\r\nX: ${long(16 * 1024)}`, 431, '16 KiB'],
  ['a long query', `GET /executions?cursor=${long(16 * 1024)}`, 431, '16 KiB'],
  ['what is no HTTP', 'hello\r\n\r\n', 400, 'not valid HTTP'],
])('refuses %s as a problem, before the request ends', async (_, sent, status, detail) => {
  const { hostname, port } = new URL(bank.api.url)
  const socket = connect(Number(port), hostname)
  socket.write(sent)
  const [head, body] = (await text(socket)).split('\r\n\r\n')
  expect(head).toContain('application/problem+json')
  expect(JSON.parse(body)).toMatchObject({ status, detail: expect.stringContaining(detail) })
})

const call = { action: 'deposit', input: { account_id: 1, amount: 1 } }

// Each row sends one past the limit, and then many times the limit.
test.each([
  ['calls in a batch', 1000, (n) => ['POST', '/executions', { items: many(n, call) }]],
  ['events in a batch', 1000, (n) => ['POST', '/events/batch', { items: many(n, {}) }]],
  ['memories in a batch', 1000, (n) => ['POST', '/memories/batch', { items: many(n, { content: 'a' }) }]],
  ['seconds of waiting', 60, (n) => ['POST', `${execute}?wait=${n}`, call.input]],
  ['levels of nesting', 64, (n) => ['POST', execute, `${'['.repeat(n)}${']'.repeat(n)}`]],
  ['bytes of a state key', 1000, (n) => ['POST', '/actions/count/execute', { counter: long(n) }]],
  ['items of a page', 200, (n) => ['GET', `/executions?limit=${n}`]],
  ['items of a trace', 500, (n) => ['GET', `/traces/${'a'.repeat(32)}?limit=${n}`]],
  ['characters of a cursor', 1024, (n) => ['GET', `/states?cursor=${long(n)}`]],
  ["characters of an event's name", 256, (n) => ['POST', '/events', { tool: long(n) }]],
  ['characters of a memory', 1_000_000, (n) => ['POST', '/memories', { content: long(n) }]],
  ["characters of a memory's source", 512, (n) => ['POST', '/memories', { content: 'a', source: long(n) }]],
  ['KiB of metadata', 16, (n) => ['POST', '/memories', { content: 'a', metadata: { a: long((n - 1) * 1024) } }]],
  ['numbers of an embedding', 4000, (n) => ['POST', '/memories', { content: 'a', embedding: many(n, 1) }]],
  ['characters of a query', 8000, (n) => ['POST', '/memories/search', { query: long(n) }]],
  ['hits of a search', 100, (n) => ['POST', '/memories/search', { query: 'a', limit: n }]],
  ['characters of a goal', 32_000, (n) => ['POST', '/tasks', { goal: long(n) }]],
  ['characters of a schema', 16_000, (n) => ['POST', '/tasks', { goal: 'a', result_schema: { title: long(n) } }]],
  ["characters of a task's message", 8000, (n) => ['POST', `/tasks/${id}/messages`, { text: long(n) }]],
  ['seconds of a lease', 3600, (n) => ['POST', '/tasks/claim', { lease_seconds: n }]],
  ['characters of a role', 200, (n) => ['PUT', '/agents/a', { role: long(n) }]],
  ['tags', 100, (n) => ['PUT', '/agents/a', { capabilities: many(n, 'a') }]],
  ['claims of an agent', 100, (n) => ['PUT', '/agents/a', `{"claims":${keys(n, '"a"')}}`]],
  ['claims of a key', 100, (n) => ['POST', '/keys', `{"agent_id":"a","claims":${keys(n, '"a"')}}`]],
])('refuses more %s than %i', async (_, most, make) => {
  for (const size of [most + 1, most * 4]) {
    const { status, body } = await bank.request(...make(size))
    expect(body.detail.replaceAll(',', '')).toMatch(new RegExp(`\\b${most}\\b`))
    expect(status).toBe(422)
  }
})

const shapes = [
  ['tiny keys', () => keys(440_000), '250000 objects'],
  ['tiny objects', () => list(1_390_000, '{}'), '250000 objects'],
  ['one part too many', () => list(249_999, '[]'), '250000 objects'],
  ['nesting', () => `${'['.repeat(2e6)}${']'.repeat(2e6)}`, '64 levels'],
  ['digits', () => '9'.repeat(4e6), 'cannot be held exactly'],
  ['exponent', () => `1e${'9'.repeat(4e6)}`, 'cannot be held exactly'],
]

test.each(shapes)('refuses a body full of %s, four at once, in a short answer', async (_, make, detail) => {
  const input = `{"amount":${make()}}`
  const message = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"deposit","arguments":${input}}}`
  const accept = 'application/json, text/event-stream'
  const answers = await times(4, (n) => (n < 3 ? bank.post(execute, input) : bank.post('/mcp', message, { accept })))
  for (const answer of answers) {
    expect(answer.text).toContain(detail)
    expect(answer.text.length).toBeLessThan(2000)
  }
})

test.each([
  ['an event of the most parts', '/events', () => `{"result":${list(249_997, '{}')}}`],
  ['a memory of over 4,095 pieces', '/memories', () => ({ content: '# a\n'.repeat(110_000) })],
  ['a memory of blanks', '/memories', () => ({ content: `a${' '.repeat(999_999)}` })],
])('takes %s, which is within the limits', async (_, path, make) => {
  const { status } = await bank.post(path, make())
  expect(status, bank.api.lines.join('\n')).toBe(201)
})

test("refuses a tenant's schedule after 10,000, and not another tenant's", async () => {
  const schedule = { ...call, cron: '0 0 1 1 *', paused: true }
  await bank.post('/schedules', schedule)
  await bank.query(`
    insert into acta.schedules
    select (jsonb_populate_record(s, jsonb_build_object('schedule_id', id))).*
    from acta.schedules s, (select gen_random_uuid() as id from generate_series(1, 9998)) ids`)
  expect((await bank.post('/schedules', schedule)).status).toBe(201)
  expect((await bank.post('/schedules', schedule)).body).toMatchObject({
    code: 'too_many_schedules',
    detail: expect.stringContaining('10000'),
  })
  expect((await (await bank.clientFor({ tenant: 'other' })).post('/schedules', schedule)).status).toBe(201)
})
