import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { eventually, openBank, outcomeOf, tally, times } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
  await times(2, () => bank.startWorker())
})
afterAll(() => bank.close())

const undo = ({ execution_id }, client = bank) => client.post(`/executions/${execution_id}/rollback?wait=30`)
const pay = (account_id, amount, action = 'pay') => ({ action, input: { account_id, amount } })
const amounts = async (id) =>
  (await bank.query('select amount::integer from ledger where account_id = $1 order by id', [id])).map(
    ({ amount }) => amount,
  )

describe('a rollback', () => {
  test('sees the original input and output, and runs at most once, as a linked execution', async () => {
    const account_id = await bank.account(100)
    const paid = await bank.run('pay', { account_id, amount: 30 })
    const answers = await times(10, () => undo(paid))
    expect(tally(answers.map(({ status, body }) => `${status} ${body.replayed}`))).toEqual({
      '200 undefined': 1,
      '200 true': 9,
    })
    expect(answers[0].body).toMatchObject({ origin: 'rollback', parent_id: paid.execution_id, trace_id: paid.trace_id })
    expect([await bank.balance(account_id), await amounts(account_id)]).toEqual([100, [-30, 30]])
    expect((await undo(answers[0].body)).body.code).toBe('not_reversible')
  })

  test('is refused for a failure, an action without one, and another agent', async () => {
    const account_id = await bank.account(1)
    expect((await undo(await bank.run('pay', { account_id, amount: 5 }))).body.code).toBe('not_reversible')
    expect((await undo(await bank.run('echo', {}))).body.code).toBe('not_reversible')
    const other = await bank.clientFor({ agent: 'other', scopes: ['execute', 'read'] })
    expect((await undo(await bank.run('pay', { account_id, amount: 1 }), other)).status).toBe(403)
  })

  test('frees the derived idempotency key, so that a new call is not told of a success that was undone', async () => {
    const input = { account_id: await bank.account(100), amount: 10 }
    await undo(await bank.run('pay-once', input))
    await times(5, () => bank.run('pay-once', input))
    expect(await amounts(input.account_id)).toEqual([-10, 10, -10])
  })

  test("is refused to a key with other claims than the original call's", async () => {
    const [eu, us] = [
      await bank.clientFor({ claims: { region: 'eu' } }),
      await bank.clientFor({ claims: { region: 'us' } }),
    ]
    const paid = await eu.run('pay', { account_id: await bank.account(1), amount: 1 })
    expect([(await undo(paid, us)).status, (await undo(paid, eu)).status]).toEqual([403, 200])
  })

  test('restores the state, refuses while that has moved on, and can be tried again', async () => {
    const [first, second] = [
      await bank.run('label', { parcel: 'p', label: 'a' }),
      await bank.run('label', { parcel: 'p', label: 'b' }),
    ]
    const state = async () => (await bank.get('/states/parcel-p')).body
    const refused = (await undo(first)).body
    expect([refused.code, await bank.effectsOf(refused.execution.execution_id)]).toEqual(['state_moved', 0])
    await undo(second)
    expect(await state()).toMatchObject({ version: 3, state_data: { step: 'labelled', label: 'a' } })
    const retried = await bank.post(`/executions/${refused.execution.execution_id}/retry?wait=30`)
    expect(retried.body).toMatchObject({ status: 'success', origin: 'rollback', parent_id: first.execution_id })
    expect(await state()).toMatchObject({ version: 4, state_data: { step: 'rolled_back', label: null } })
  })
})

describe('a saga', () => {
  const saga = (items, headers) => bank.post('/executions?wait=45', { saga: true, items }, headers)

  test('runs its items one after another', async () => {
    const id = await bank.account(100)
    const { status, body } = await saga([pay(id, 1), pay(id, 2), pay(id, 3, 'withdraw')])
    expect([status, await amounts(id)]).toEqual([200, [-1, -2, -3]])
    expect(body.items.map(({ saga_id }) => saga_id)).toEqual(await times(3, () => body.items[0].execution_id))
  })

  test('undoes its finished items in reverse on a failure, and runs none after it', async () => {
    const id = await bank.account(100)
    const items = [pay(id, 1), { action: 'balance', input: { account_id: id } }, pay(id, 2), pay(id, 500), pay(id, 4)]
    for (let send = 0; send < 2; send++) {
      const { status, body } = await saga(items, { 'idempotency-key': 'saga' })
      expect([status, body.code, body.item]).toEqual([409, 'precondition_failed', 3])
      expect(body.items.map(outcomeOf)).toEqual(['success', 'success', 'success', 'precondition_failed', 'saga_failed'])
      expect(body.rollbacks).toMatchObject(
        [2, 0].map((item) => ({ status: 'success', parent_id: body.items[item].execution_id })),
      )
      expect([await bank.balance(id), await amounts(id)]).toEqual([100, [-1, -2, 2, 1]])
    }
  })

  test('is undone with nobody waiting, when an item is cancelled', async () => {
    const id = await bank.account(100)
    const { status, body } = await saga([pay(id, 1), pay(id, 90, 'pay-guarded'), pay(id, 2)])
    expect([status, body.items.map(outcomeOf)]).toEqual([202, ['success', 'awaiting_approval', 'pending']])
    await bank.post(`/executions/${body.items[1].execution_id}/cancel`)
    await eventually(() => amounts(id)).toEqual([-1, 1])
    expect(outcomeOf(await bank.outcome(body.items[2].execution_id))).toBe('saga_failed')
  })

  test('stops at a rollback that fails, and goes on once that item is rolled back', async () => {
    const id = await bank.account(100)
    const { body } = await saga([
      pay(id, 1),
      { action: 'label', input: { parcel: 's', label: 'a' } },
      pay(id, 90, 'pay-guarded'),
    ])
    const later = await bank.run('label', { parcel: 's', label: 'b' })
    await bank.post(`/executions/${body.items[2].execution_id}/cancel`)
    const rollbacks = async () =>
      (await bank.get(`/executions?parent_id=${body.items[1].execution_id}`)).body.items.map(outcomeOf)
    await eventually(rollbacks).toEqual(['state_moved'])
    await undo(later)
    expect(await amounts(id)).toEqual([-1])
    await undo(body.items[1])
    await eventually(() => amounts(id)).toEqual([-1, 1])
  })

  test('cannot lose an item to a rollback by hand while under way, and stops when a later item is cancelled', async () => {
    const id = await bank.account(100)
    const { items } = (await saga([pay(id, 1), pay(id, 90, 'pay-guarded'), pay(id, 2)])).body
    expect((await undo(items[0])).body.code).toBe('not_reversible')
    await bank.post(`/executions/${items[2].execution_id}/cancel`)
    expect(outcomeOf(await bank.outcome(items[1].execution_id))).toBe('saga_failed')
    await eventually(() => amounts(id)).toEqual([-1, 1])
  })

  test("is undone although its key's pending work is cancelled", async () => {
    const id = await bank.account(100)
    const leaver = await bank.clientFor({ agent: 'leaver' })
    await leaver.post('/executions?wait=30', { saga: true, items: [pay(id, 1), pay(id, 90, 'pay-guarded')] })
    await bank.acta('pause', 'pay')
    await bank.acta('keys', 'revoke', leaver.key, '--cancel-pending')
    await bank.acta('resume')
    await eventually(() => amounts(id)).toEqual([-1, 1])
  })

  test('is refused whole if an item before the last cannot be undone', async () => {
    const id = await bank.account(100)
    const { body } = await saga([pay(id, 1), pay(id, 1, 'withdraw'), pay(id, 1)])
    expect([body.status, body.errors[0].path, await amounts(id)]).toEqual([422, 'items.1.action', []])
  })
})
