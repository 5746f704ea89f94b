import { randomUUID } from 'node:crypto'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { openBank, tally, times } from '../support/bank.ts'
import { createClient } from '../support/client.ts'
import { rewrittenProject } from '../support/rewritten-project.ts'

let bank
let clients
beforeAll(async () => {
  // A database default must not weaken the submit's own isolation level.
  bank = await openBank()
  await bank.query(`alter database ${bank.name} set default_transaction_isolation = 'repeatable read'`)
  const [one, two] = await Promise.all([bank.startApi(), bank.startApi(), bank.startWorker()])
  clients = [one, two].map(({ url }) => createClient(url, bank.key))
})
afterAll(() => bank.close())

const keyed = (key = randomUUID()) => ({ 'idempotency-key': key })

describe('G5: a request repeated with the same idempotency key yields the first execution', () => {
  test('100 concurrent requests across two API processes make one execution', async () => {
    const account_id = await bank.account()
    const key = keyed()
    const executions = await times(100, (n) => clients[n % 2].run('deposit', { account_id, amount: 5 }, key))
    expect(new Set(executions.map(({ execution_id }) => execution_id)).size).toBe(1)
    expect(tally(executions.map(({ status, replayed }) => `${status} ${replayed}`))).toEqual({
      'success true': 99,
      'success undefined': 1,
    })
    expect(await bank.balance(account_id)).toBe(5)
  })

  test('many keys in opposite orders through two API processes neither deadlock nor repeat', async () => {
    const account_id = await bank.account()
    const keys = await times(200, () => keyed())
    const send = (client, order) =>
      Promise.all(order.map((key) => client.execute('deposit', { account_id, amount: 1 }, key)))
    const answers = await Promise.all([send(clients[0], keys), send(clients[1], keys.toReversed())])
    expect(tally(answers.flat().map(({ status }) => status))).toEqual({ 200: 400 })
    expect(await bank.balance(account_id)).toBe(200)
  })

  test('a header replays a failure, even when the call would now succeed', async () => {
    const account_id = await bank.account()
    const key = keyed()
    const first = await bank.run('withdraw', { account_id, amount: 5 }, key)
    await bank.run('deposit', { account_id, amount: 5 })
    const again = await bank.execute('withdraw', { account_id, amount: 5 }, key)
    expect(again).toMatchObject({ status: 409, body: { replayed: true, execution: { ...first, replayed: true } } })
  })

  test('the same key with other input is refused', async () => {
    const account_id = await bank.account()
    const key = keyed()
    await bank.run('deposit', { account_id, amount: 5 }, key)
    const other = await bank.execute('deposit', { account_id, amount: 6 }, key)
    expect(other).toMatchObject({ status: 422, body: { code: 'idempotency_mismatch' } })
    expect(await bank.balance(account_id)).toBe(5)
  })

  test("a header's scope is the tenant, the caller and the action", async () => {
    const input = { account_id: await bank.account(), amount: 1 }
    const key = keyed()
    const callers = [bank, await bank.clientFor({ agent: 'clerk' }), await bank.clientFor({ tenant: 'globex' })]
    for (const caller of callers) await caller.run('deposit', input, key)
    await bank.run('deposit-in-order', input, key)
    expect(await bank.balance(input.account_id)).toBe(4)
  })

  test('a look-up replays its first answer', async () => {
    const account_id = await bank.account(1)
    const key = keyed()
    await bank.run('balance', { account_id }, key)
    await bank.run('deposit', { account_id, amount: 1 })
    expect(await bank.run('balance', { account_id }, key)).toMatchObject({ output: { balance: 1 }, replayed: true })
  })
})

describe('a derived key', () => {
  test('gives one effect when a model retries with a new call id, reordered JSON and another spelling', async () => {
    const account_id = await bank.account(100)
    const invoice = randomUUID()
    const first = await bank.run('pay-invoice', { account_id, amount: 10, invoice }, keyed())
    const retry = await bank.run(
      'pay-invoice',
      `{"invoice":"${invoice}", "amount":"10.0", "account_id":${account_id}}`,
      keyed(),
    )
    expect(retry).toEqual({ ...first, replayed: true })
    await bank.execute('pay-invoice', { account_id, amount: 10, invoice: invoice.toUpperCase() })
    expect(await bank.balance(account_id)).toBe(90)
  })

  test('is shared by the agents of a tenant, and not across tenants', async () => {
    const input = { account_id: await bank.account(100), amount: 10, invoice: randomUUID() }
    expect((await bank.run('pay-invoice', input)).output).toEqual({ paid: 10 })
    const clerk = await bank.clientFor({ agent: 'clerk' })
    expect(await clerk.run('pay-invoice', input)).toMatchObject({ status: 'success', replayed: true, output: null })
    expect((await (await bank.clientFor({ tenant: 'globex' })).run('pay-invoice', input)).replayed).toBeUndefined()
  })

  test('is released by a failure, and then taken by one of many racing calls', async () => {
    const account_id = await bank.account()
    const invoice = randomUUID()
    const key = keyed()
    const failed = await bank.run('pay-invoice', { account_id, amount: 500, invoice }, key)
    expect(failed.status).toBe('failed')
    await bank.run('deposit', { account_id, amount: 100 })
    await times(40, (n) => clients[n % 2].run('pay-invoice', { account_id, amount: 10, invoice }))
    expect(await bank.balance(account_id)).toBe(90)
    expect((await bank.run('pay-invoice', { account_id, amount: 500, invoice }, key)).execution_id).toBe(
      failed.execution_id,
    )
  })

  test('refuses other input, and leaves the header free', async () => {
    const account_id = await bank.account(100)
    const invoice = randomUUID()
    const key = keyed()
    await bank.run('pay-invoice', { account_id, amount: 10, invoice })
    expect((await bank.execute('pay-invoice', { account_id, amount: 11, invoice }, key)).status).toBe(422)
    expect((await bank.execute('pay-invoice', { account_id, amount: 11, invoice: randomUUID() }, key)).status).toBe(200)
  })
})

test.each([
  ['adds a default', (source) => source.replace('note: z.string().optional()', "note: z.string().default('none')")],
  ['refuses its input', (source) => source.replace('z.number().positive()', 'z.number().max(1)')],
  ['removes the action', (source) => source.replace("name: 'deposit' }", "name: 'renamed' }")],
])('G5: a repeat yields the first execution after a deploy that %s', async (_, rewrite) => {
  const input = { account_id: await bank.account(), amount: 5 }
  const [key, batchKey] = [keyed(), keyed()]
  const batch = () =>
    bank.post(
      '/executions?wait=30',
      { atomic: true, items: [{ action: 'echo' }, { action: 'deposit', input }] },
      batchKey,
    )
  await bank.acta(
    'deploy',
    rewrittenProject((source) => source),
  )
  const [first, firstBatch] = [await bank.run('deposit', input, key), await batch()]
  await bank.acta('deploy', '--prune', rewrittenProject(rewrite))
  expect(await bank.run('deposit', input, key)).toEqual({ ...first, replayed: true })
  expect((await batch()).body.items).toEqual(firstBatch.body.items.map((item) => ({ ...item, replayed: true })))
  expect((await bank.execute('deposit', { ...input, amount: 6 }, key)).status).toBeOneOf([410, 422])
  expect(await bank.balance(input.account_id)).toBe(10)
})
