import { afterEach, beforeEach, expect, test } from 'vitest'
import { openBank, times } from '../support/bank.ts'

let bank
beforeEach(async () => {
  bank = await openBank()
})
afterEach(() => bank.close())

const notes = async () => (await bank.query('select note from ledger order by id')).map(({ note }) => note)
const inMs = (ms) => new Date(Date.now() + ms).toISOString()

test('higher priority goes first, and never reorders an order key', async () => {
  const account_id = await bank.account()
  const submit = (action, note, priority) =>
    bank.submit(action, { account_id, amount: 1, note }, {}, `?priority=${priority}`)
  const ids = [
    await submit('deposit', 'low', -1),
    await submit('deposit-in-order', 'first of key', 0),
    await submit('deposit-in-order', 'second of key', 100),
    await submit('deposit', 'high', 7),
  ]
  await bank.startWorker({ ACTA_GROUP_SIZE: '1' })
  await Promise.all(ids.map(bank.outcome))
  const order = await notes()
  expect(order.slice(0, 2)).toEqual(['high', 'first of key'])
  expect(order).toHaveLength(4)
})

test('delayed work does not start early, holds up no key meanwhile, and joins its key in the order due', async () => {
  await times(2, () => bank.startWorker())
  const account_id = await bank.account()
  const [soon, later] = [inMs(3_600_500), inMs(3_600_700)]
  const submit = (note, runAt) =>
    bank.submit('deposit-in-order', { account_id, amount: 1, note }, {}, `?run_at=${runAt}`)
  const ids = [await submit('d', later), await submit('b', soon), await submit('c', soon)]
  await bank.run('deposit-in-order', { account_id, amount: 1, note: 'a' })
  await bank.query(`update acta.execution_queue
    set run_at = run_at - interval '1 h', ready_at = ready_at - interval '1 h' where run_at is not null`)
  for (const { started_at, run_at } of await Promise.all(ids.map(bank.outcome))) expect(started_at >= run_at).toBe(true)
  expect(await notes()).toEqual(['a', 'b', 'c', 'd'])
})

test.each(['priority=101', 'priority=1.5', 'run_at=tomorrow', 'run_at=2027-01-01T00:00:00'])(
  '?%s is refused',
  async (query) => {
    expect((await bank.post(`/actions/echo/execute?${query}`, {})).status).toBe(422)
  },
)

test("tenants take turns, whatever one's backlog or priority", async () => {
  const others = await times(3, (n) => bank.clientFor({ tenant: `other-${n}` }))
  const account_id = await bank.account()
  const batch = async (count, note) => ({
    items: await times(count, () => ({ action: 'deposit', input: { account_id, amount: 1, note } })),
  })
  await bank.post('/executions?priority=100', await batch(200, 'big'))
  const small = await Promise.all(
    others.map(async (client) => [client, (await client.post('/executions', await batch(2, 'small'))).body]),
  )
  await bank.startWorker({ ACTA_GROUP_SIZE: '2' })
  await Promise.all(
    small.flatMap(([client, { items }]) => items.map(({ execution_id }) => client.outcome(execution_id))),
  )
  expect((await notes()).lastIndexOf('small')).toBeLessThan(12)
})
