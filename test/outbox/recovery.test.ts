import { sql } from 'kysely'
import { afterEach, beforeEach, expect, test } from 'vitest'
import { claimMessages } from '../../src/outbox/claim.ts'
import { updateDestination } from '../../src/outbox/destinations.ts'
import { eventually, times } from '../support/bank.ts'
import { heldReply, openShop } from './support.ts'

let shop
beforeEach(async () => {
  shop = await openShop({ backoff_ms: 1 })
})
afterEach(() => shop.close())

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
  await shop.query(`select set_config('app.tenant_id', 'acme', true), set_config('app.agent_id', 'teller', true),
      set_config('acta.execution_id', gen_random_uuid()::text, true);
    select acta.send('shop', '{}', '{"on_reply": "gone", "context": {}}')`)
  const [{ messages }] = await claimMessages(shop.database, {}, {})
  await shop.query("update acta.outbox_queue set due_at = '2000-01-01'")
  await claimMessages(shop.database, {}, {})
  async function settle(attempt, status) {
    const results = [{ tenant_id: 'acme', message_id: messages[0][1], attempt, status, entry: { attempt } }]
    await shop.database.asEngine(sql`select acta.settle_messages(${JSON.stringify(results)})`)
    return (await shop.query('select status, history, handled from acta.outbox'))[0]
  }
  expect(await settle(1, 'dead')).toEqual({ status: 'pending', history: [], handled: null })
  const delivered = await settle(2, 'delivered')
  expect(delivered).toMatchObject({
    status: 'delivered',
    handled: { on_reply: { error: 'There is no action "gone".' } },
  })
  expect(await settle(2, 'delivered')).toEqual(delivered)
})

test('a success that waits behind a withdrawal is still recorded', async () => {
  await shop.query(`select set_config('app.tenant_id', 'acme', true), set_config('app.agent_id', 'teller', true),
      set_config('acta.execution_id', gen_random_uuid()::text, true);
    select acta.send('shop', '{}')`)
  const [[, message_id, attempt, , executionId]] = (await claimMessages(shop.database, {}, {}))[0].messages
  const rollback = await shop.session()
  await rollback.query('begin')
  await rollback.query("select acta.withdraw_messages('acme', $1)", [executionId])
  const results = [{ tenant_id: 'acme', message_id, attempt, status: 'delivered', entry: { attempt } }]
  const settling = shop.query('select acta.settle_messages($1)', [JSON.stringify(results)])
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
