import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest'
import { eventually, openBank } from '../support/bank.ts'
import { startModels } from '../support/models.ts'

let bank, mock, account_id
beforeAll(async () => {
  ;[bank, mock] = await Promise.all([openBank(), startModels()])
  await bank.request('PUT', '/agents/clerk', { model: 'openai:small', actions: ['deposit'] })
  await bank.startWorker(mock.env)
})
afterAll(() => Promise.all([bank.close(), mock.close()]))
beforeEach(async () => {
  mock.requests.length = 0
  account_id = await bank.account()
})

const create = async (fields = {}) =>
  (await bank.post('/tasks', { goal: 'Pay in', assignee_id: 'clerk', ...fields })).body.task_id
const read = async (id, query = '') => (await bank.get(`/tasks/${id}${query}`)).body
const ended = (id) => read(id, '?wait=30')
const deposit = (amount) => ({ calls: [{ name: 'deposit', arguments: { account_id, amount } }] })

/** Starts a task, and holds the model's first reply until `open`. */
async function hold(script) {
  const { promise: gate, resolve: open } = Promise.withResolvers()
  mock.script = (asked) => gate.then(() => script(asked))
  const id = await create()
  await eventually(() => mock.requests.length).toBe(1)
  return { id, open }
}
const paysOnce = ({ results }) => (results.length ? 'Paid.' : deposit(5))
const statusOfClerk = async () => (await bank.get('/agents/clerk')).body.status

test('a decision made during a pause waits for the resume', async () => {
  const { id, open } = await hold(paysOnce)
  expect(await statusOfClerk()).toBe('running')
  await bank.post(`/tasks/${id}/pause`)
  open()
  await eventually(async () => (await read(id)).lease_expires_at).toBeNull()
  expect([await statusOfClerk(), await bank.balance(account_id), mock.requests.length]).toEqual(['paused', 0, 1])
  await bank.post(`/tasks/${id}/resume`)
  expect(await ended(id)).toMatchObject({ status: 'completed', result: 'Paid.' })
  expect([await statusOfClerk(), await bank.balance(account_id)]).toEqual(['idle', 5])
})

test('a message overtakes the decision that the model was making', async () => {
  const { id, open } = await hold(({ results, raw }) =>
    results.length ? 'Paid.' : deposit(raw.includes('Make it seven') ? 7 : 5),
  )
  await bank.post(`/tasks/${id}/messages`, { text: 'Make it seven' })
  open()
  expect(await ended(id)).toMatchObject({ status: 'completed', used: { tokens: 330 } })
  expect(await bank.balance(account_id)).toBe(7)
})

test('a decision made for a cancelled task has no effect', async () => {
  const { id, open } = await hold(paysOnce)
  await bank.post(`/tasks/${id}/cancel`)
  open()
  mock.script = () => 'Done.'
  expect((await ended(await create())).status).toBe('completed')
  expect((await read(id)).status).toBe('cancelled')
  expect((await bank.get(`/tasks/${id}/executions`)).body.items).toEqual([])
})

test('a task shows what it waits for, and what its subtree has used', async () => {
  await bank.request('PUT', '/agents/later', {})
  const { id, open } = await hold(({ model, step }) =>
    model === 'small' && step === 0 ? { calls: [{ name: 'acta_wait_for_subtasks' }] } : 'Done.',
  )
  await create({ parent_id: id, assignee_id: 'later' })
  open()
  await eventually(async () => (await read(id)).waiting_for).toEqual({ kind: 'subtasks' })
  await bank.request('PUT', '/agents/later', { model: 'anthropic:other' })
  const task = await ended(id)
  expect(task).toMatchObject({ status: 'completed', waiting_for: null, used: { steps: 3, tokens: 330 } })
})
