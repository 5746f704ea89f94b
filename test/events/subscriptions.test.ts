import { afterAll, beforeAll, expect, test } from 'vitest'
import { advanceFeed } from '../../src/events/feed.ts'
import { announce } from '../../src/record/subscriptions/announce.ts'
import { subscribe } from '../../src/record/subscriptions/store.ts'
import { eventually, tally, times } from '../support/bank.ts'
import { openProject, receiver } from './support.ts'

let bank
beforeAll(async () => {
  bank = await openProject()
})
afterAll(() => bank.close())

async function subscribed(destination, filters = {}) {
  await bank.query(`insert into acta.destinations (name, url, secret) values ($1, $2, 'whsec_c2VjcmV0')`, [
    destination,
    `${bank.api.url}/none`,
  ])
  return subscribe(bank.database, { destination, ...filters })
}
const payloads = async (name) =>
  (await bank.query('select payload from acta.outbox where destination = $1', [name])).map(({ payload }) => payload)
const behind = () =>
  bank.value(`select (select count(*) from acta.feed_inbox)::integer + count(*)::integer from acta.subscriptions
    where entry < (select max(entry) from acta.feed_heads)`)

test('racing workers queue each message once, also where an entry is too large for one turn', async () => {
  const id = await subscribed('large')
  const ids = await times(60, () =>
    bank.submit('note', { text: 'x'.repeat(300_000) }, {}, '?run_at=2999-01-01T00:00:00Z'),
  )
  // As a group that held them all for approval would.
  await bank.query(`insert into acta.feed_inbox (kind, tenant_ids, ids) values ('approval_request', $1, $2)`, [
    ids.map(() => 'acme'),
    ids,
  ])
  await advanceFeed(bank.database)
  let turns = 0
  for (; (await behind()) > 0; turns++) {
    const [subscription] = await bank.query('select * from acta.subscriptions where subscription_id = $1', [id])
    await times(2, () => announce(bank.database, subscription))
  }
  expect(turns).toBeGreaterThan(1)
  expect((await payloads('large')).map(({ execution_id }) => execution_id).sort()).toEqual(ids.sort())
  await bank.query('delete from acta.outbox_queue; delete from acta.destinations')
})

test('each subscription gets what it asked for, from when it was made, masked', async () => {
  await times(2, () => bank.startWorker())
  const other = await bank.clientFor({ tenant: 'other' })
  await bank.run('note', {})
  await subscribed('all')
  await subscribed('failures', { statuses: ['failed'], tenant: 'other' })
  await subscribed('people', { actions: ['enrol', 'enrol-guarded'] })
  await times(40, (n) => (n % 2 ? bank : other).run('note', { ok: n % 4 > 1 }))
  await bank.post('/events', { step: 1 })
  await bank.run('enrol', { name: 'Ada', ssn: '078-05-1120' })
  await bank.submit('enrol-guarded', { name: 'Bo', ssn: '078-05-1120' })
  await eventually(behind).toBe(0)

  const kinds = async (name) =>
    tally((await payloads(name)).map(({ tenant_id, type, status }) => `${tenant_id} ${type} ${status}`))
  expect(await payloads('all')).toHaveLength(42)
  expect(await kinds('failures')).toEqual({ 'other outcome failed': 10 })
  expect(await kinds('people')).toEqual({ 'acme outcome success': 1, 'acme approval_request awaiting_approval': 1 })
  expect(JSON.stringify(await payloads('all'))).not.toMatch(/078-05|pin-secret/)
})

test('the commands make, list and end a subscription, whose messages arrive', async () => {
  const bodies = await receiver(bank, 'ops')
  const destinations = (...args) => bank.acta('destinations', ...args)
  const made = await destinations('subscribe', 'ops', '--status', 'failed', '--status', 'cancelled', '--json')
  const { subscription_id } = JSON.parse(made.lines[0])
  const same = { destination: 'ops', statuses: ['cancelled', 'failed'] }
  expect(await subscribe(bank.database, same)).toBe(subscription_id)
  await expect(subscribe(bank.database, { ...same, actions: ['noet'] })).rejects.toThrow('There is no action "noet".')
  expect(JSON.parse((await destinations('subscriptions', '--json')).lines[0]).items.at(-1)).toMatchObject(same)

  const { execution_id } = await bank.run('note', { ok: false })
  await eventually(() => JSON.stringify(bodies)).toContain(execution_id)
  expect((await destinations('unsubscribe', String(subscription_id))).code).toBe(0)
  await bank.run('note', { ok: false })
  await eventually(behind).toBe(0)
  expect(await payloads('ops')).toHaveLength(1)
})
