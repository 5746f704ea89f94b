import { afterAll, beforeAll, expect, test } from 'vitest'
import { openBank } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
  await bank.startWorker()
})
afterAll(() => bank.close())

/** Also shows that nothing of it remains. */
async function preview(action, input) {
  const snapshot = () =>
    bank.query(`select (select json_agg(accounts) from accounts) as accounts, (select count(*) from ledger) as ledger,
      (select count(*) from acta.action_executions) as executions, (select json_agg(state) from acta.agent_states state) as states`)
  const before = await snapshot()
  const { status, body } = await bank.post(`/actions/${action}/preview`, input)
  expect([status, await snapshot()]).toEqual([200, before])
  return body
}

test("gives the output, each step's rows, and whether approval is needed", async () => {
  expect(await preview('pay-guarded', { account_id: await bank.account(100), amount: 60 })).toEqual({
    valid: true,
    needs_approval: true,
    preconditions: [{ name: 'covered', passed: true, message: null }],
    output: { entry_id: expect.any(Number) },
    steps: [{ rows: 1 }, { rows: 1 }],
    state: null,
    messages: [],
  })
})

test('gives the state before and after', async () => {
  const after = { step: 'open', total: 2 }
  expect((await preview('count', { counter: 'c', by: 2 })).state).toEqual({
    state_key: 'counter-c',
    before: null,
    after,
  })
  await bank.run('count', { counter: 'c', by: 2 })
  expect((await preview('close', { counter: 'c' })).state).toMatchObject({
    before: after,
    after: { ...after, step: 'closed' },
  })
  expect((await preview('open-by-output', { counter: 'd' })).state).toEqual({
    state_key: 'counter-d',
    before: null,
    after: { step: 'open' },
  })
})

test('gives the follow-ups that it would send', async () => {
  const input = { account_id: await bank.account(10), amount: 4 }
  expect((await preview('chain-guarded', input)).messages).toEqual([
    { kind: 'follow_up', action: 'pay-guarded', input, run_at: null },
  ])
})

test('says why it would be refused or fail', async () => {
  const input = { account_id: await bank.account(), amount: 5 }
  expect(await preview('withdraw', input)).toMatchObject({
    valid: false,
    preconditions: [{ passed: false }],
    steps: [],
  })
  expect(await preview('overdraw', input)).toMatchObject({ valid: false, error: { code: 'constraint_violation' } })
  expect(await preview('orphan', {})).toMatchObject({ valid: false, error: { code: 'constraint_violation' } })
})

test("an action's own error is no success, in a check, a look-up or a preview", async () => {
  for (const verb of ['validate', 'preview']) {
    const { body } = await bank.post(`/actions/count/${verb}?expected_version=9`, { counter: 'stale' })
    expect(body).toMatchObject({ valid: false, error: { code: 'version_conflict' } })
  }
  expect(await preview('balance', { account_id: 404 })).toMatchObject({ valid: false, error: { code: 'no_account' } })
  expect((await bank.execute('balance', { account_id: 404 })).body).toMatchObject({ status: 409, code: 'no_account' })
})

test('gives up on a slow effect or a locked row', async () => {
  expect((await preview('nap', { seconds: 20, key: 'k' })).error.code).toBe('timeout')
  const account_id = await bank.account(10)
  const outsider = await bank.session()
  await outsider.query(`begin; select from accounts where id = ${account_id} for update`)
  expect(await preview('withdraw', { account_id, amount: 1 })).toMatchObject({
    preconditions: [{ passed: true }],
    error: { code: 'lock_timeout' },
  })
})
