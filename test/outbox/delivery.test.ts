import { Webhook } from 'standardwebhooks'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { spanId } from '../../src/base/span-id.ts'
import { createDestination, updateDestination } from '../../src/outbox/destinations.ts'
import { eventually, times } from '../support/bank.ts'
import { heldReply, openShop, startReceiver } from './support.ts'

let shop
let receiver
let lastId = 0
beforeAll(async () => {
  shop = await openShop({ backoff_ms: 10, max_attempts: 3, headers: ['Authorization: Bearer token'] })
  receiver = shop.receiver
  await shop.startWorker()
})
afterAll(() => shop.close())

async function send(action, script, client = shop) {
  const id = ++lastId
  if (script) receiver.answer(id, script)
  return { ...(await client.run(action, { id })), id }
}
const handled = (id) => shop.query('select kind, agent, detail from handled where order_id = $1 order by kind', [id])
const rollBack = ({ execution_id }) => shop.post(`/executions/${execution_id}/rollback?wait=45`)

test('a message arrives signed and exact, with its id, cause and trace', async () => {
  const id = ++lastId
  const trace = 'ab'.repeat(16)
  const execution = await shop.run(
    'tell-shop',
    { id, note: 'é"😀' },
    { traceparent: `00-${trace}-${'c'.repeat(16)}-01` },
  )
  const { message_id, ...message } = await shop.reaches(execution, 'delivered')
  expect(message).toMatchObject({ trace_id: trace, reply: { status: 200, body: null }, next_attempt_at: null })
  const [{ body, headers }] = receiver.of(id)
  expect(body).toContain('12345678901234567890.10')
  expect(new Webhook(shop.secret).verify(body, headers)).toMatchObject({ id, note: 'é"😀' })
  expect(headers).toMatchObject({
    'webhook-id': message_id,
    'acta-execution-id': execution.execution_id,
    'acta-tenant-id': 'acme',
    authorization: 'Bearer token',
    'user-agent': expect.stringMatching(/^acta\/\d/),
    traceparent: `00-${trace}-${spanId(message_id, 1)}-01`,
  })
})

test('a failed effect, a failed atomic batch, an oversized payload and a preview leave no message', async () => {
  const count = () => shop.value('select count(*) from acta.outbox')
  const before = await count()
  expect((await shop.run('tell-shop', { id: ++lastId, fail: true })).error.code).toBe('asked_to_fail')
  expect((await shop.run('tell-shop', { id: ++lastId, note: 'x'.repeat(1 << 20) })).error.message).toContain('1 MiB')
  const items = [false, true].map((fail) => ({ action: 'tell-shop', input: { id: ++lastId, fail } }))
  expect((await shop.post('/executions?wait=45', { atomic: true, items })).text).toContain('asked_to_fail')
  expect((await shop.post('/actions/pay/preview', { id: 7 })).body.messages).toEqual([
    { kind: 'message', destination: 'shop', payload: { id: 7 }, on_reply: 'paid', on_failure: 'unpaid' },
  ])
  expect(await count()).toBe(before)
})

test('a failure is tried again under the same id, and Retry-After is kept', async () => {
  const flaky = await send('tell-shop', (n) => ({ status: n < 3 ? 503 : 204 }))
  expect((await shop.reaches(flaky, 'delivered')).history.map((one) => one.http_status)).toEqual([503, 503, 204])
  expect(new Set(receiver.of(flaky.id).map(({ headers }) => headers['webhook-id'])).size).toBe(1)

  const later = await send('tell-shop', () => ({ status: 429, headers: { 'retry-after': '3600' } }))
  await eventually(async () => (await shop.messageOf(later)).history).toHaveLength(1)
  const { next_attempt_at, created_at } = await shop.messageOf(later)
  expect(new Date(next_attempt_at) - new Date(created_at)).toBeGreaterThanOrEqual(3_600_000)
})

test('a redirect is not followed, and a huge reply is not kept', async () => {
  const moved = await send('tell-shop', () => ({ status: 307, headers: { location: '/elsewhere' } }))
  expect((await shop.reaches(moved, 'dead')).history.at(-1).error.code).toBe('redirect')
  expect(receiver.requests.filter(({ path }) => path !== '/hook')).toEqual([])
  const wordy = await send('tell-shop', () => ({ body: 'x'.repeat(300_000) }))
  expect((await shop.reaches(wordy, 'delivered')).reply).toEqual({ status: 200, body: null, too_large: true })
})

test('onReply runs as the caller, in its trace, with what it declares of a cleaned reply', async () => {
  const body = '{"charge": "a\\u0000b\\ud800", "big": 1e999999, "lines": [{"n": 1, "extra": 2}]}'
  const execution = await send('pay', () => ({ body }), await shop.clientFor({ agent: 'buyer' }))
  const message = await shop.reaches(execution, 'delivered')
  expect(message.reply.body.big).toBe('1e999999')
  expect(await shop.outcome(message.handled.on_reply.execution_id)).toMatchObject({
    status: 'success',
    origin: 'outbox',
    parent_id: execution.execution_id,
    trace_id: execution.trace_id,
  })
  expect(await handled(execution.id)).toEqual([
    { kind: 'paid', agent: 'buyer', detail: { charge: 'a\uFFFDb\uFFFD', lines: [{ n: 1 }] } },
  ])
})

test('onFailure runs once, and sending that letter again takes force', async () => {
  const execution = await send('pay', () => ({ status: 500 }))
  const { message_id, handled: first } = await shop.reaches(execution, 'dead')
  const retry = (query = '') => shop.post(`/outbox/${message_id}/retry${query}`)
  const dead = await shop.get(`/outbox?status=dead&destination=shop&execution_id=${execution.execution_id}`)
  expect(dead.body.items).toMatchObject([{ message_id, attempts: 3 }])
  expect((await retry()).body.errors).toMatchObject([{ path: 'force' }])
  expect((await retry('?force=true')).status).toBe(200)
  expect(await shop.reaches(execution, 'dead')).toMatchObject({ attempts: 6, handled: first })

  receiver.answer(execution.id, () => ({ body: '{"charge": "c"}' }))
  await retry('?force=true')
  await eventually(() => handled(execution.id)).toMatchObject([
    { kind: 'paid' },
    { kind: 'unpaid', detail: { code: 'http_error' } },
  ])
  expect((await retry()).body.code).toBe('not_dead')
})

test('replies that send again stop at the depth of a chain', async () => {
  const { id } = await send('ping')
  await eventually(
    () => shop.value("select error ->> 'code' from acta.execution_log where action = 'ping' and status = 'failed'"),
    50_000,
  ).toBe('chain_too_deep')
  expect(new Set(receiver.of(id).map(({ headers }) => headers['webhook-id'])).size).toBe(17)
})

test('a message waits for its destination, and only a rollback that succeeds withdraws it', async () => {
  const [undone, kept] = [await send('tell-absent'), await send('tell-absent')]
  await shop.query("update orders set status = 'shipped' where id = $1", [kept.id])
  expect((await rollBack(undone)).status).toBe(200)
  expect((await rollBack(kept)).body.code).toBe('precondition_failed')
  expect((await shop.acta('doctor')).lines.join()).toContain('absent: no such destination, for 1 message')
  await createDestination(shop.database, 'absent', { url: receiver.url })
  await shop.reaches(kept, 'delivered')
  expect(await shop.messageOf(undone)).toMatchObject({ status: 'withdrawn', attempts: 0 })
  expect(receiver.of(undone.id)).toEqual([])
})

test.each([
  [200, 'delivered'],
  [500, 'withdrawn'],
])('withdrawn in flight and answered %i, a message is %s', async (status, final) => {
  const held = heldReply()
  const execution = await send('tell-shop', () => held.reply)
  await eventually(() => receiver.of(execution.id)).not.toEqual([])
  await rollBack(execution)
  expect((await shop.messageOf(execution)).status).toBe('withdrawn')
  held.give({ status })
  await eventually(async () => (await shop.messageOf(execution)).history).not.toEqual([])
  expect((await shop.messageOf(execution)).status).toBe(final)
})

test('a destination that hangs delays no other, and its attempts time out', async () => {
  const held = heldReply()
  const slow = await startReceiver(() => held.reply)
  await createDestination(shop.database, 'other', { url: slow.url, concurrency: 2, timeout_ms: 300_000 })
  const stuck = await times(5, () => send('tell-other'))
  await eventually(() => slow.requests).toHaveLength(2)
  await shop.reaches(await send('tell-shop'), 'delivered')
  expect(slow.requests).toHaveLength(2)
  held.give({})
  for (const execution of stuck) await shop.reaches(execution, 'delivered')

  await updateDestination(shop.database, 'other', { timeout_ms: 100, max_attempts: 1 })
  slow.answer(lastId + 1, () => heldReply().reply)
  expect((await shop.reaches(await send('tell-other'), 'dead')).history[0].error.code).toBe('timeout')
  slow.close()
})

test('only its own agent and an admin see a payload, or send it again', async () => {
  const buyer = await shop.clientFor({ agent: 'buyer' })
  const execution = await send('tell-shop', () => ({ status: 400, body: 'no' }), buyer)
  const path = `/outbox/${(await shop.reaches(execution, 'dead')).message_id}`
  expect((await buyer.get(path)).body).toMatchObject({ payload: { id: execution.id }, reply: { body: 'no' } })
  const auditor = await shop.clientFor({ agent: 'auditor', scopes: ['read', 'execute'] })
  expect((await auditor.get(path)).body).toMatchObject({ status: 'dead', payload: null, reply: null })
  expect((await auditor.post(`${path}/retry`)).status).toBe(403)
  const narrow = await shop.clientFor({ agent: 'buyer', actions: ['pay'] })
  expect((await narrow.post(`${path}/retry`)).status).toBe(403)
  for (const stranger of [{ agent: 'stranger' }, { tenant: 'globex', agent: 'buyer', scopes: ['admin'] }]) {
    const client = await shop.clientFor(stranger)
    expect((await client.get(path)).status).toBe(404)
    expect((await client.get('/outbox')).body.items).toEqual([])
  }
  expect((await buyer.post(`${path}/retry`)).status).toBe(200)
  await expect(
    shop.database.asTenant('acme', shop.database.kysely.selectFrom('acta.destinations').selectAll()),
  ).rejects.toThrow('permission denied')
})

test('after a rotation both secrets verify, and no listing shows one', async () => {
  const { secret } = JSON.parse((await shop.acta('destinations', 'rotate', 'shop', '--json')).lines[0])
  const execution = await send('tell-shop')
  await shop.reaches(execution, 'delivered')
  const [{ body, headers }] = receiver.of(execution.id)
  for (const key of [secret, shop.secret]) expect(new Webhook(key).verify(body, headers).id).toBe(execution.id)
  const listed = (await shop.acta('destinations', 'list')).lines.join()
  expect(listed).toContain(receiver.url)
  expect(listed).not.toMatch(/whsec|token/)
})

test('headers can be cleared', async () => {
  await shop.acta('destinations', 'update', 'shop', '--clear-headers')
  const execution = await send('tell-shop')
  await shop.reaches(execution, 'delivered')
  expect(receiver.of(execution.id)[0].headers).not.toHaveProperty('authorization')
})
