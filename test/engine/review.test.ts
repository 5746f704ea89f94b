import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { openBank } from '../support/bank.ts'

const card = '4111222233334444'
let shop
let clerk
let approver
beforeAll(async () => {
  shop = await openBank({ project: fileURLToPath(new URL('../fixtures/approvals', import.meta.url)) })
  clerk = await shop.clientFor({ agent: 'clerk', claims: { branch: 'north' } })
  approver = await shop.clientFor({ agent: 'manager', scopes: ['approve'], claims: { branch: 'south' } })
  await shop.startWorker()
})
afterAll(() => shop.close())

const ask = async (order) => (await clerk.run('refund', { order, card })).execution_id

test('a preview runs as the agent that asked, masks every copy of a secret, and changes nothing', async () => {
  const id = await ask('a')
  const { body, text } = await approver.post(`/executions/${id}/preview`)
  expect(body).toMatchObject({
    valid: true,
    output: { agent: 'clerk', branch: 'north', receipt: 'To [masked]', token: '[masked]' },
    state: { state_key: 'order-a', before: null, after: { step: 'refunded', token: '[masked]' } },
    messages: [{ action: 'tell', input: { text: 'Refunded to [masked]', pin: '[masked]' } }],
  })
  expect(text).not.toMatch(/4111|token-|pin-/)
  expect(await shop.value("select count(*)::integer from refunds where order_id = 'a'")).toBe(0)
  expect((await clerk.get(`/executions/${id}`)).body.status).toBe('awaiting_approval')
})

test('a preview says that a precondition has turned false, and a decided request has none', async () => {
  const [first, second] = [await ask('b'), await ask('b')]
  await approver.post(`/executions/${first}/approve?wait=45`, {})
  expect((await approver.post(`/executions/${second}/preview`)).body).toMatchObject({
    valid: false,
    preconditions: [{ passed: false, message: 'Card [masked] has had it.' }],
  })
  const late = await approver.post(`/executions/${first}/preview`)
  expect(late.body.code).toBe('not_awaiting_approval')
  expect(late.text).not.toContain(card)
})

test('only a key that could decide may preview', async () => {
  const id = await ask('c')
  const others = [
    [{ agent: 'auditor', scopes: ['read'] }, 403],
    [{ agent: 'manager', scopes: ['approve', 'read'], actions: ['tell'] }, 403],
    [{ tenant: 'globex', scopes: ['admin'] }, 404],
  ]
  for (const [key, status] of others) {
    expect((await (await shop.clientFor(key)).post(`/executions/${id}/preview`)).status).toBe(status)
  }
})

test('details show a state clear to its agent, masked to a reader, and not at all to an approver', async () => {
  const id = await ask('d')
  await approver.post(`/executions/${id}/approve?wait=45`, {})
  const read = (client) => client.get(`/executions/${id}/details`)
  expect((await read(clerk)).body).toMatchObject({
    reversible: false,
    rollback: null,
    state: { version: 1, before: null, after: { receipt: `To ${card}` } },
  })
  const reader = await shop.clientFor({ agent: 'auditor', scopes: ['read'] })
  expect((await read(reader)).body.state.after).toEqual({ step: 'refunded', receipt: 'To [masked]', token: '[masked]' })
  expect((await read(approver)).body.state).toBeNull()
  expect((await read(await shop.clientFor({ agent: 'stranger' }))).status).toBe(404)
})

test('details name the task only to a key that may see it', async () => {
  const { task_id } = (await clerk.post('/tasks', { goal: 'Settle the complaint.', assignee_id: 'clerk' })).body
  const id = await clerk.submit('refund', { order: 'e', card }, {}, `?task_id=${task_id}`)
  const taskFor = async (client) => (await client.get(`/executions/${id}/details`)).body.task
  expect(await taskFor(shop)).toEqual({ task_id, goal: 'Settle the complaint.' })
  expect(await taskFor(approver)).toBeNull()
})
