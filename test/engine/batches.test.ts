import { randomUUID } from 'node:crypto'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { eventually, openBank, outcomeOf, tally, times } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
  await times(2, () => bank.startWorker())
})
afterAll(() => bank.close())

const send = (items, options = {}, headers = {}) => bank.post('/executions?wait=45', { items, ...options }, headers)
const atomically = (items, headers) => send(items, { atomic: true }, headers)
const move = (action, account_id, amount, more = {}) => ({ action, input: { account_id, amount }, ...more })

describe('a batch', () => {
  test('answers for each item, and a bad one stops no other', async () => {
    const id = await bank.account()
    const key = { idempotency_key: randomUUID() }
    const { status, body } = await send([
      move('deposit', id, 5, key),
      move('deposit', id, 5, key),
      move('deposit', id, 6, key),
      move('withdraw', id, 500),
      move('deposit', id, -1),
      move('deposti', id, 1),
      { action: 'echo' },
    ])
    expect(status).toBe(207)
    expect(body.items.map(outcomeOf)).toEqual([
      'success',
      'success',
      'idempotency_mismatch',
      'precondition_failed',
      'invalid_input',
      'action_not_found',
      'success',
    ])
    expect(body.items[1]).toMatchObject({ execution_id: body.items[0].execution_id, replayed: true })
    expect(body.items[4]).toMatchObject({ status: 'refused', error: { errors: [{ path: 'amount' }] } })
    expect(await bank.balance(id)).toBe(5)
  })

  test.each([false, true])('of 1,000 wakes its waiter, and keeps its order (atomic: %s)', async (atomic) => {
    const items = await times(1000, () => ({ action: 'count', input: { counter: `thousand-${atomic}` } }))
    const { status, body } = await send(items, { atomic })
    expect(status).toBe(200)
    expect(body.items.map(({ output }) => output.total)).toEqual(await times(1000, (n) => n + 1))
    expect((await bank.get(`/states/counter-thousand-${atomic}`)).body.version).toBe(1000)
    expect((await send([...items, items[0]], { atomic })).status).toBe(422)
  })

  test("obeys the key's actions", async () => {
    const narrow = await bank.clientFor({ agent: 'narrow', actions: ['echo'] })
    const items = [{ action: 'echo' }, { action: 'stamp' }]
    expect((await narrow.post('/executions?wait=30', { items })).body.items.map(outcomeOf)).toEqual([
      'success',
      'forbidden',
    ])
    expect((await narrow.post('/executions', { items, atomic: true })).body).toMatchObject({ status: 403, item: 1 })
  })
})

describe('an atomic batch', () => {
  test('runs in order in one transaction', async () => {
    const id = await bank.account()
    const { status, body } = await atomically([
      move('deposit', id, 5),
      move('withdraw', id, 5),
      { action: 'balance', input: { account_id: id } },
    ])
    expect([status, body.items[2].output]).toEqual([200, { balance: 0 }])
    expect(await bank.value('select count(distinct xmin::text)::integer from ledger where account_id = $1', [id])).toBe(
      1,
    )
    for (const item of body.items) expect(await bank.outcome(item.execution_id)).toEqual(item)
  })

  test.each([
    ['precondition_failed', (id) => move('withdraw', id, 500)],
    ['constraint_violation', (id) => move('overdraw', id, 500)],
    ['timeout', () => ({ action: 'nap-briefly', input: { seconds: 30, key: 'k' } })],
  ])('is undone whole by a %s, which names the item', async (code, failing) => {
    const id = await bank.account()
    const nap = (key) => ({ action: 'nap-briefly', input: { seconds: 0, key: `${code}-${key}` } })
    const { status, body } = await atomically([nap('a'), nap('b'), failing(id), nap('c')])
    expect([status, body.code, body.item]).toEqual([409, code, 2])
    expect(tally(body.items.map(({ status }) => status))).toEqual({ failed: 4 })
    for (const { execution_id } of body.items) expect(await bank.effectsOf(execution_id)).toBe(0)
    expect((await bank.get(`/states/nap-${code}-a`)).status).toBe(404)
    expect((await bank.post(`/executions/${body.items[1].execution_id}/retry`)).body.code).toBe('not_retryable')
  })

  test('is retried whole after a transient error', async () => {
    const id = await bank.account()
    await bank.query('alter sequence runs restart')
    const { body } = await atomically([
      move('deposit', id, 5),
      { action: 'fail', input: { state: '53000', runs: 1, account_id: id } },
    ])
    expect(body.items).toMatchObject([
      { status: 'success', attempts: 2 },
      { status: 'success', attempts: 2 },
    ])
    expect(await bank.balance(id)).toBe(5)
  })

  test('with bad input is not accepted at all', async () => {
    const id = await bank.account()
    const { body } = await atomically([move('deposit', id, 5), move('deposit', id, -1)])
    expect(body).toMatchObject({ status: 422, item: 1, errors: [{ path: 'items.1.input.amount' }] })
    expect((await bank.get(`/executions?input={"account_id":${id}}`)).body.items).toEqual([])
  })

  test('is replayed whole, and never in part', async () => {
    const id = await bank.account()
    const header = { 'idempotency-key': randomUUID() }
    const items = [move('deposit', id, 1), move('deposit', id, 1)]
    const answers = await times(10, () => atomically(items, header))
    expect(tally(answers.map(({ status }) => status))).toEqual({ 200: 10 })
    expect((await atomically([...items, items[0]], header)).body.code).toBe('idempotency_mismatch')
    expect(await bank.balance(id)).toBe(2)
  })

  test('waits for earlier work on each of its order keys, and later work waits for it', async () => {
    const [a, b] = [await bank.account(), await bank.account()]
    const outsider = await bank.session()
    await outsider.query(`begin; select from accounts where id = ${b} for update`)
    await bank.submit('deposit-in-order', { account_id: b, amount: 1 })
    await bank.post('/executions', {
      atomic: true,
      items: [{ action: 'echo' }, move('deposit-in-order', a, 2), move('deposit-in-order', b, 3)],
    })
    const last = await bank.submit('deposit-in-order', { account_id: a, amount: 4 })
    expect((await bank.get(`/executions/${last}?wait=0.5`)).body.status).toBe('pending')
    await outsider.query('commit')
    await bank.outcome(last)
    const amounts = await bank.query('select amount from ledger where account_id = any ($1) order by id', [[a, b]])
    expect(amounts.map(({ amount }) => amount)).toEqual(['1', '2', '3', '4'])
  })

  test('racing others over the same keys all finish', async () => {
    const accounts = await times(4, () => bank.account())
    const answers = await times(60, (n) =>
      send(
        [n, n * 3 + 1].map((k) => move('deposit-in-order', accounts[k % 4], 1)),
        { atomic: n % 3 > 0 },
      ),
    )
    expect(tally(answers.map(({ status }) => status))).toEqual({ 200: 60 })
  })

  test('is cancelled whole, through any of its items', async () => {
    const id = await bank.account()
    const items = [move('deposit', id, 5), { action: 'nap', input: { seconds: 25, key: 'cancelled' } }]
    const { body } = await bank.post('/executions', { items, atomic: true })
    await eventually(bank.sleepers).toBe(1)
    expect((await bank.post(`/executions/${body.items[1].execution_id}/cancel`)).status).toBe(200)
    expect((await bank.outcome(body.items[0].execution_id)).status).toBe('cancelled')
    expect([await bank.balance(id), await bank.sleepers()]).toEqual([0, 0])
  })
})
