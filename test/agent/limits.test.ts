import { afterAll, beforeAll, expect, test } from 'vitest'
import { call, gate, inTurn, openLoop } from './support.ts'

let loop: Awaited<ReturnType<typeof openLoop>>
let account_id: number
beforeAll(async () => {
  loop = await openLoop()
  account_id = await loop.bank.account()
  await loop.startWorker()
})
afterAll(() => loop.close())

const endless = ({ step }) => call('deposit', { account_id, amount: step + 1 })
const never = () => gate().opened
const failure = async (task) => (await task.ended()).error?.code
const subtask = (script, fields = {}) => ({
  name: 'acta_create_subtask',
  arguments: { goal: loop.goal(script), ...fields },
})
const wait = { name: 'acta_wait_for_subtasks' }

test.each([
  ['step_budget_exceeded', {}, {}, 25],
  ['step_budget_exceeded', {}, { max_steps: 2 }, 2],
  ['step_budget_exceeded', { max_steps: 3 }, { max_steps: 2 }, 3],
  ['token_budget_exceeded', { max_tokens: 200 }, {}, 2],
])('ends with %s, given %o on the task and %o on its agent', async (code, fields, agent, steps) => {
  const task = await loop.task(endless, fields, agent)
  expect(await failure(task)).toBe(code)
  expect(task.asked()).toHaveLength(steps)
})

test('siblings share the steps of their parent, whatever they ask for', async () => {
  const before = loop.mock.requests.length
  const calls = Array.from({ length: 6 }, () => subtask(endless, { max_steps: 100 }))
  const task = await loop.task(inTurn({ calls: [...calls, wait] }, 'Done.'), { max_steps: 12 })
  expect(await failure(task)).toBe('step_budget_exceeded')
  expect(loop.mock.requests.length - before).toBe(12)
})

test('time runs out during a model call, and while parked', async () => {
  const payment = call('pay-guarded', { account_id: await loop.bank.account(10), amount: 9 })
  const thinking = await loop.task(never, { max_seconds: 1 })
  const parked = await loop.task(inTurn(payment), { max_seconds: 1 }, { actions: ['pay-guarded'] })
  expect([await failure(thinking), await failure(parked)]).toEqual(['time_budget_exceeded', 'time_budget_exceeded'])
})

test.each([
  [{ max_depth: 1 }, 1],
  [{ max_depth: 5 }, 5],
  [{}, 3],
])('with %o, subtasks nest %i deep', async (fields, depth) => {
  const script = inTurn(() => ({ calls: [subtask(script), wait] }), 'Done.')
  const task = await loop.task(script, fields)
  await task.ended()
  const [deepest] = (await loop.bank.get(`/tasks?root_id=${task.id}`)).body.items
  expect(deepest).toMatchObject({ depth, error: { code: 'depth_budget_exceeded' } })
})

test('points out a repeated call, then stops it', async () => {
  const task = await loop.task(() => call('deposit', { account_id, amount: 1 }))
  expect(await failure(task)).toBe('repeated_call')
  const { results } = task.asked().at(-1)
  expect(results.map(({ text }) => text.includes('repeated this call'))).toEqual([false, false, true, true])
})

test('waits out a rate limit, unseen by the model', async () => {
  const own = await loop.bank.account()
  const calls = [1, 2].map((amount) => ({ name: 'deposit', arguments: { account_id: own, amount } }))
  const assignee_id = await loop.agent()
  await loop.bank.query(`update acta.agents set rate_limit = '{"max": 1, "seconds": 1}' where agent_id = $1`, [
    assignee_id,
  ])
  const task = await loop.task(inTurn({ calls }, 'Done.'), { assignee_id })
  expect((await task.ended()).status).toBe('completed')
  expect(await loop.bank.balance(own)).toBe(3)
  expect(task.asked()[1].raw).not.toContain('rate_limited')
})

test('retries transient errors without using steps, and no others', async () => {
  const replies = [{ status: 429, headers: { 'retry-after': '1' } }, { status: 503 }, 'Done.']
  const task = await loop.task(() => replies.shift(), { max_steps: 1 })
  const refused = await loop.task(() => ({ status: 401 }))
  expect((await task.ended()).result).toBe('Done.')
  expect(await failure(refused)).toBe('model_error')
  expect(refused.asked()).toHaveLength(1)
})

test('shortens a history that the model finds too long', async () => {
  const tooLong = { status: 400, error: { code: 'context_length_exceeded', message: 'Maximum context length.' } }
  let count = 0
  const task = await loop.task(({ messages }) => {
    if (messages.reduce((size, { text }) => size + text.length, 0) > 12_000) return tooLong
    return ++count > 4 ? 'Done.' : { text: 'x'.repeat(5000), ...endless({ step: count }) }
  })
  expect((await task.ended()).result).toBe('Done.')
  expect(task.asked().at(-1).raw).toContain('left out')
  expect(await failure(await loop.task(() => tooLong))).toBe('context_too_long')
  expect(loop.mock.refused).toEqual([])
})
