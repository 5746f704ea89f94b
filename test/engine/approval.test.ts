import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { eventually, openBank, outcomeOf, tally, times } from '../support/bank.ts'
import { rewrittenProject } from '../support/rewritten-project.ts'

let bank
let boss
beforeAll(async () => {
  bank = await openBank()
  boss = await bank.clientFor({ agent: 'boss', scopes: ['approve'] })
  await times(2, () => bank.startWorker())
})
afterAll(() => bank.close())

const approve = (id, client = boss) => client.post(`/executions/${id}/approve?wait=30`, { note: 'Checked.' })
const read = async (id) => (await bank.get(`/executions/${id}`)).body

async function awaiting(action = 'pay-guarded') {
  const account_id = await bank.account(100)
  const { status, body } = await bank.post(`/actions/${action}/execute`, { account_id, amount: 60 })
  expect([status, body.status]).toEqual([202, 'awaiting_approval'])
  return { account_id, id: body.execution_id }
}

test('only a call that meets the condition waits, and not one that is refused anyway', async () => {
  const account_id = await bank.account(100)
  const needs = async (amount) =>
    (await bank.post('/actions/pay-guarded/validate', { account_id, amount })).body.needs_approval
  expect([await needs(10), await needs(60)]).toEqual([false, true])
  const outcomes = [500, 60, 10].map((amount) => bank.run('pay-guarded', { account_id, amount }))
  expect((await Promise.all(outcomes)).map(outcomeOf)).toEqual(['precondition_failed', 'awaiting_approval', 'success'])
  expect(await bank.balance(account_id)).toBe(90)
})

test('two approvals at once give one effect, and who and why are recorded', async () => {
  const { account_id, id } = await awaiting()
  const waiting = bank.outcome(id)
  const deputy = await bank.clientFor({ agent: 'deputy', scopes: ['admin'] })
  const answers = await times(10, (n) => approve(id, n % 2 ? boss : deputy))
  expect(tally(answers.map(({ body }) => body.code ?? body.status))).toEqual({ success: 1, not_awaiting_approval: 9 })
  const approval = { decision: 'approved', decided_by: expect.stringMatching(/boss|deputy/), note: 'Checked.' }
  expect(await waiting).toMatchObject({ status: 'success', attempts: 1, approval })
  expect(await bank.balance(account_id)).toBe(40)
})

test('the requester cannot approve, with any key, and nor can a key without the right', async () => {
  const { id } = await awaiting()
  const others = [
    { agent: 'teller', scopes: ['approve'] },
    { agent: 'auditor', scopes: ['read', 'execute'] },
    { agent: 'narrow', scopes: ['admin'], actions: ['echo'] },
    { agent: 'boss', scopes: ['admin'], tenant: 'globex' },
  ]
  const clients = [bank, ...(await Promise.all(others.map(bank.clientFor)))]
  for (const verb of ['approve', 'reject']) {
    const answers = await Promise.all(clients.map((client) => client.post(`/executions/${id}/${verb}`)))
    expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 403, 404])
  }
  expect((await read(id)).status).toBe('awaiting_approval')
})

test('an approver sees what needs approval, and nothing else', async () => {
  const { id } = await awaiting()
  const plain = await bank.run('echo', {})
  expect((await boss.get('/executions?status=awaiting_approval')).body.items[0].execution_id).toBe(id)
  expect((await boss.get('/executions?action=echo')).body.items).toEqual([])
  expect((await boss.get(`/executions/${plain.execution_id}`)).status).toBe(404)
})

test('preconditions are checked again after approval, and a retry needs a new one from someone else', async () => {
  const { account_id, id } = await awaiting()
  await bank.run('pay', { account_id, amount: 50 })
  expect(outcomeOf((await approve(id)).body)).toBe('precondition_failed')
  await bank.run('deposit', { account_id, amount: 50 })
  const deputy = await bank.clientFor({ agent: 'deputy', scopes: ['admin'] })
  const { body } = await deputy.post(`/executions/${id}/retry?wait=30`)
  expect(body).toMatchObject({ status: 'awaiting_approval', attempts: 0, approval: { decision: null } })
  expect((await approve(body.execution_id, deputy)).status).toBe(403)
  expect(await bank.balance(account_id)).toBe(100)
})

test('a rejection and an expiry end it with no effect', async () => {
  const rejected = await awaiting()
  const { body } = await boss.post(`/executions/${rejected.id}/reject`, { note: 'Too much.' })
  expect(body).toMatchObject({
    status: 'cancelled',
    error: { code: 'approval_rejected' },
    approval: { decided_by: 'boss', note: 'Too much.' },
  })
  const expired = await awaiting('pay-urgently')
  expect(outcomeOf(await bank.outcome(expired.id))).toBe('approval_expired')
  for (const { id, account_id } of [rejected, expired]) {
    expect([(await approve(id)).status, await bank.balance(account_id)]).toEqual([409, 100])
  }
})

describe('no other way in skips it', () => {
  const ways = {
    batch: async (input) =>
      (await bank.post('/executions', { items: [{ action: 'pay-guarded', input }] })).body.items[0].execution_id,
    saga: async (input) =>
      (await bank.post('/executions?wait=30', { saga: true, items: [{ action: 'pay-guarded', input }] })).body.items[0]
        .execution_id,
    chain: async (input) => (await bank.run('chain-guarded', input)).output.id,
    SQL: (input) => bank.value("select acta.enqueue('pay-guarded', $1, 'acme')", [input]),
    async schedule(input) {
      const { schedule_id } = (await bank.post('/schedules', { action: 'pay-guarded', input, cron: '* * * * * *' }))
        .body
      const firstRun = async () =>
        (await bank.get(`/executions?parent_id=${schedule_id}`)).body.items.at(-1)?.execution_id
      await eventually(firstRun).toBeDefined()
      await bank.query('delete from acta.schedules')
      return firstRun()
    },
  }

  test.each(Object.keys(ways))('%s', async (way) => {
    const account_id = await bank.account(100)
    const id = await ways[way]({ account_id, amount: 60 })
    await eventually(async () => (await read(id)).status).toBe('awaiting_approval')
    expect(await bank.balance(account_id)).toBe(100)
    expect((await approve(id)).body.status).toBe('success')
  })

  test('an atomic batch', async () => {
    const input = { account_id: await bank.account(100), amount: 40 }
    const { body } = await bank.post('/executions?wait=30', {
      atomic: true,
      items: await times(2, () => ({ action: 'pay-guarded', input })),
    })
    expect([body.status, body.code, body.item, body.items[1].error.message]).toEqual([
      409,
      'approval_required',
      1,
      expect.stringContaining('Item 1'),
    ])
    expect(await bank.balance(input.account_id)).toBe(100)
  })

  test('data that turns the condition true after acceptance, which also frees its order key', async () => {
    const account_id = await bank.account(100)
    const outsider = await bank.session()
    await outsider.query(`begin; update accounts set balance = 50 where id = ${account_id}`)
    const waiting = bank.run('pay-guarded', { account_id, amount: 40 })
    await eventually(() =>
      bank.value("select count(*)::integer from acta.execution_queue where alone and status = 'running'"),
    ).toBe(1)
    const next = await bank.submit('pay', { account_id, amount: 1 })
    await outsider.query('commit')
    expect((await waiting).status).toBe('awaiting_approval')
    expect((await bank.outcome(next)).status).toBe('success')
    expect(await bank.balance(account_id)).toBe(49)
  })
})

test('an approval is bound to the version that asked for it', async () => {
  const { account_id, id } = await awaiting()
  await bank.acta(
    'deploy',
    rewrittenProject((source) => source.replace('balance = balance - ', 'balance = 1 + balance - ')),
  )
  await bank.acta('resume', '--latest')
  expect((await approve(id)).body).toMatchObject({ status: 'success', action_version: 1 })
  expect(await bank.balance(account_id)).toBe(40)
})
