import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { openShop } from '../outbox/support.ts'
import { eventually, times } from '../support/bank.ts'

const messages = 10_000
const rolledBack = 1000

test('with workers killed and a third of requests failing, every message arrives, and no rolled-back one', async () => {
  const accepted = new Set()
  const shop = await openShop({ backoff_ms: 50 })
  onTestFinished(() => shop.close())
  const items = Array.from({ length: messages + rolledBack }, (_, id) => {
    shop.receiver.answer(id, () => {
      if (Math.random() < 1 / 3) return { status: 500 }
      accepted.add(id)
      return { body: '{"charge": "c"}' }
    })
    return id % 11 === 1
      ? { action: 'pay', input: { id } }
      : { action: 'tell-shop', input: { id, fail: id % 11 === 0 } }
  })
  for (let at = 0; at < items.length; at += 1000) {
    expect((await shop.post('/executions', { items: items.slice(at, at + 1000) })).status).toBe(202)
  }

  // Kills follow progress and not the clock, so that they fall among deliveries on a machine of any speed.
  const workers = await times(2, () => shop.startWorker())
  let kills = 0
  for (let mark = 500; mark < messages; mark += 1000) {
    await eventually(() => accepted.size, 120_000).toBeGreaterThan(mark)
    await sleep(Math.random() * 50)
    const victim = Math.floor(Math.random() * workers.length)
    await workers[victim].stop('SIGKILL')
    kills++
    workers[victim] = await shop.startWorker()
  }
  const unfinished =
    'select ((select count(*) from acta.outbox_queue) + (select count(*) from acta.execution_queue))::int'
  await eventually(() => shop.value(unfinished), 240_000).toBe(0)

  const { requests } = shop.receiver
  expect(accepted.size).toBe(messages)
  expect(requests.filter(({ id }) => id % 11 === 0)).toEqual([])
  expect(
    await shop.value("select count(*)::int from acta.execution_log where error ->> 'code' = 'asked_to_fail'"),
  ).toBe(rolledBack)
  expect(new Set(requests.map(({ headers }) => headers['webhook-id'])).size).toBe(messages)
  expect(await shop.query('select status, count(*)::int from acta.outbox group by 1')).toEqual([
    { status: 'delivered', count: messages },
  ])
  expect(
    await shop.query('select kind, count(*)::int, count(distinct order_id)::int as orders from handled group by 1'),
  ).toEqual([{ kind: 'paid', count: 1000, orders: 1000 }])
  console.log(`${messages} messages took ${requests.length} requests, through ${kills} kills.`)
}, 600_000)
