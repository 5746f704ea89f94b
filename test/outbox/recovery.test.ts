import { afterEach, beforeEach, expect, test } from 'vitest'
import { claimMessages } from '../../src/outbox/claim.ts'
import { updateDestination } from '../../src/outbox/destinations.ts'
import { Settler } from '../../src/outbox/settler.ts'
import { eventually, times } from '../support/bank.ts'
import { heldReply, openShop } from './support.ts'

let shop
beforeEach(async () => {
  shop = await openShop({ backoff_ms: 1 })
})
afterEach(() => shop.close())

const send = (handlers = null) =>
  shop.query(
    `select acta.send('shop', '{}', $1)
    from set_config('app.tenant_id', 'acme', true) tenant, set_config('app.agent_id', 'teller', true) agent,
      set_config('acta.execution_id', gen_random_uuid()::text, true) execution`,
    [handlers],
  )
const claimOne = async () => (await claimMessages(shop.database, {}, {}))[0].messages[0]
const settle = (message_id, attempt, status) =>
  shop.query('select acta.settle_messages($1)', [
    JSON.stringify([{ tenant_id: 'acme', message_id, attempt, status, entry: { attempt } }]),
  ])

test.each(['SIGKILL', 'SIGTERM'])(
  'after %s in flight, another worker delivers, and onReply runs once',
  async (signal) => {
    await updateDestination(shop.database, 'shop', { max_attempts: 1 })
    const first = await shop.startWorker({ ACTA_SHUTDOWN_SECONDS: '0' })
    shop.receiver.answer(1, () => heldReply().reply)
    const execution = await shop.run('pay', { id: 1 })
    await eventually(() => shop.receiver.requests).not.toEqual([])
    await first.stop(signal)
    shop.receiver.answer(1, () => ({ body: '{"charge": "c"}' }))
    await shop.startWorker()
    const { handled } = await shop.reaches(execution, 'delivered')
    await shop.outcome(handled.on_reply.execution_id)
    expect(await shop.query('select kind from handled')).toEqual([{ kind: 'paid' }])
  },
)

test('a late failure and a repeated result change nothing, and a removed handler blocks nothing', async () => {
  await send('{"on_reply": "gone", "context": {}}')
  const [, id] = await claimOne()
  await shop.query("update acta.outbox_queue set due_at = '2000-01-01'")
  await claimOne()
  async function after(attempt, status) {
    await settle(id, attempt, status)
    return (await shop.query('select status, history, handled from acta.outbox'))[0]
  }
  expect(await after(1, 'dead')).toEqual({ status: 'pending', history: [], handled: null })
  const delivered = await after(2, 'delivered')
  expect(delivered).toMatchObject({
    status: 'delivered',
    handled: { on_reply: { error: 'There is no action "gone".' } },
  })
  expect(await after(2, 'delivered')).toEqual(delivered)
})

test('a success that waits behind a withdrawal is still recorded', async () => {
  await send()
  const [, id, attempt, , executionId] = await claimOne()
  const rollback = await shop.session()
  await rollback.query('begin')
  await rollback.query("select acta.withdraw_messages('acme', $1)", [executionId])
  const settling = settle(id, attempt, 'delivered')
  await eventually(() =>
    shop.query("select from pg_stat_activity where datname = current_database() and wait_event = 'transactionid'"),
  ).toHaveLength(1)
  await rollback.query('commit')
  await settling
  expect(await shop.value('select status from acta.outbox')).toBe('delivered')
})

test('the breaker opens on a destination that is down, and everything arrives once it is back', async () => {
  const worker = await shop.startWorker()
  let status = 503
  await updateDestination(shop.database, 'shop', { max_attempts: 1000 })
  const executions = await times(25, (id) => {
    shop.receiver.answer(id, () => ({ status }))
    return shop.run('tell-shop', { id })
  })
  await eventually(() => worker.lines.join()).toContain('holding back')
  status = 200
  for (const execution of executions) await shop.reaches(execution, 'delivered')
})

test('a claim of large messages is bounded in bytes', async () => {
  await shop.query(`select acta.queue_messages('{acme}', '{shop}', '{null}', array[to_jsonb(repeat('x', 1000000))])
    from generate_series(1, 9)`)
  expect((await claimMessages(shop.database, {}, {}))[0].messages).toHaveLength(4)
})

test('a claim waits for the disk, so that no crash can hide an attempt', async () => {
  await send()
  const session = await shop.session()
  await session.query('set synchronous_commit = off')
  await session.query(`begin; select from acta.claim_messages('{}', '{}', 5000)`)
  expect((await session.query('show synchronous_commit')).rows).toEqual([{ synchronous_commit: 'on' }])
  await session.query('commit')
})

test('a late success is recorded after another worker gave up, and onReply runs once', async () => {
  await send('{"on_reply": "paid", "context": {}}')
  const [, id] = await claimOne()
  await shop.query("update acta.outbox_queue set due_at = '2000-01-01'")
  await claimOne()
  await settle(id, 2, 'dead')
  await settle(id, 1, 'delivered')
  await settle(id, 1, 'delivered')
  expect(await shop.value('select status from acta.outbox')).toBe('delivered')
  expect(await shop.query('select action from acta.execution_queue')).toEqual([{ action: 'paid' }])
})

test('an open breaker tries a new message before those that keep failing', async () => {
  await times(3, () => send())
  await shop.query('update acta.outbox_queue set attempts = 2')
  await send()
  const [{ messages }] = await claimMessages(shop.database, {}, { shop: 1 })
  expect(messages.map(([, , attempt]) => attempt)).toEqual([1])
})

test('large replies are stored a few at a time', async () => {
  await times(40, () => send())
  const [{ messages }] = await claimMessages(shop.database, {}, {})
  const settler = new Settler(shop.database, { report: expect.unreachable }, () => {})
  for (const [tenant_id, id, attempt] of messages) {
    settler.settle({ tenant_id, id, attempt }, { status: 'delivered' }, {}, { status: 200, body: 'x'.repeat(250_000) })
  }
  await settler.stop()
  expect(
    await shop.query("select count(*)::int from acta.outbox where status = 'delivered' group by xmin::text order by 1"),
  ).toEqual([{ count: 8 }, { count: 16 }, { count: 16 }])
})
