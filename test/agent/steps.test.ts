import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually, times } from '../support/bank.ts'
import { call, gate, inTurn, openLoop } from './support.ts'

let loop: Awaited<ReturnType<typeof openLoop>>
let bank: typeof loop.bank
let worker: Awaited<ReturnType<typeof loop.startWorker>>
beforeAll(async () => {
  loop = await openLoop()
  bank = loop.bank
  worker = await loop.startWorker()
})
afterAll(async () => {
  await loop.close()
  expect(loop.mock.refused).toEqual([])
  expect(worker.lines.filter((line) => line.includes('Could not go on'))).toEqual([])
})

test.each(['openai', 'anthropic'])('%s: works a task to its answer, running calls in order', async (provider) => {
  const account_id = await bank.account()
  const calls = [
    { name: 'deposit', arguments: { account_id, amount: 10 } },
    { name: 'withdraw', arguments: { account_id, amount: 3 } },
  ]
  const agent = { model: `${provider}:small`, actions: ['deposit', 'withdraw'] }
  const task = await loop.task(inTurn({ text: 'Moving.', calls }, 'Moved.'), {}, agent)
  expect(await task.ended()).toMatchObject({ status: 'completed', result: 'Moved.' })
  expect(await bank.balance(account_id)).toBe(7)
  expect(task.asked().map(({ budget }) => budget)).toEqual(['25 steps', '24 steps'])
  expect(await task.events()).toMatchObject([
    { role: 'user', trace_id: task.trace_id },
    { step: 1, tool: 'deposit', reasoning: 'Moving.', tokens: 110, latency_ms: expect.any(Number) },
    { step: 1, tool: 'withdraw', tokens: null },
    { role: 'tool', action: 'deposit', execution_id: expect.any(String) },
    { role: 'tool', action: 'withdraw' },
    { step: 2, reasoning: 'Moved.' },
  ])
  expect((await bank.get(`/tasks/${task.id}/executions`)).body.items).toHaveLength(2)
  expect(await bank.query('select from acta.task_turns where task_id = $1', [task.id])).toEqual([])
})

test('offers only what was granted, and hands refusals and bad arguments back', async () => {
  const account_id = await bank.account(5)
  const calls = [
    { name: 'withdraw', arguments: { account_id, amount: 1 } },
    { name: 'acta_claim_task' },
    { name: 'deposit', arguments: '{"account_id":' },
    { name: 'deposit', arguments: `{"account_id":${account_id},"amount":9007199254740993}` },
  ]
  const task = await loop.task(inTurn({ calls }, 'No.'))
  expect((await task.ended()).status).toBe('completed')
  const { tools, results } = task.asked()[1]
  expect(tools.map(({ name }) => name).sort()).toEqual([
    'acta_create_subtask',
    'acta_give_up',
    'acta_list_agents',
    'acta_search_memories',
    'acta_store_memory',
    'acta_wait_for_subtasks',
    'deposit',
  ])
  const codes = results.map(({ text }) => /\[(\w+)\]/.exec(text)[1])
  expect(codes).toEqual(['forbidden', 'forbidden', 'malformed_json', 'invalid_input'])
  expect(await bank.balance(account_id)).toBe(5)
})

test("NUL and lone surrogates in a model's output do not keep the task from ending", async () => {
  const reply = { text: 'a\0b', ...call('deposit', { account_id: 1, amount: 1, note: 'x\0\ud800' }) }
  const task = await loop.task(inTurn(reply, 'c\0d\ud800'))
  expect(await task.ended()).toMatchObject({ status: 'completed', result: 'c\ufffdd\ufffd' })
})

test('returns an answer that misses the schema, and moves up after repeated failures', async () => {
  const result_schema = { type: 'object', required: ['n'] }
  const script = inTurn('Five.', '{}', '```json\n{"n": 5}\n```')
  const task = await loop.task(script, { result_schema }, { large_model: 'anthropic:large' })
  expect((await task.ended()).result).toEqual({ n: 5 })
  expect(task.asked().map(({ model }) => model)).toEqual(['small', 'small', 'large'])
  const hard = await loop.task(inTurn('Done.'), { difficulty: 'hard', assignee_id: task.assignee_id })
  await hard.ended()
  expect(hard.asked()[0].model).toBe('large')
})

test('recalls memories, and keeps their text out of the events', async () => {
  const store = call('acta_store_memory', { content: 'Every job needs a walrus.' })
  const first = await loop.task(inTurn(store, call('acta_search_memories', { query: 'job' }), 'Kept.'))
  await first.ended()
  expect(first.asked()[2].results[1].text).toContain('walrus')
  expect(JSON.stringify(await first.events())).not.toContain('walrus')
  const [same, other] = [await loop.task(inTurn('.'), { assignee_id: first.assignee_id }), await loop.task(inTurn('.'))]
  await Promise.all([same.ended(), other.ended()])
  expect(same.asked()[0].task).toContain('walrus')
  expect(other.asked()[0].task).not.toContain('walrus')
})

test('keeps the text of a misnamed memory call out of the events', async () => {
  const calls = ['store_memory', 'acta_remember'].flatMap((name) =>
    [{ content: 'A walrus.' }, '{"content": walrus'].flatMap((given) => call(name, given).calls),
  )
  const task = await loop.task(inTurn({ calls }, 'No.'))
  await task.ended()
  const events = JSON.stringify(await task.events())
  expect(events).toContain('acta_remember')
  expect(events).not.toContain('walrus')
})

test('keeps the text of a refused memory out of the events', async () => {
  const calls = ['{"content": walrus', { content: 'A', visibility: 'walrus' }].flatMap(
    (given) => call('acta_store_memory', given).calls,
  )
  const task = await loop.task(inTurn({ calls }, 'No.'))
  await task.ended()
  const events = await task.events()
  expect(events.filter(({ role }) => role === 'tool').map(({ content }) => content.error.code)).toEqual([
    'malformed_json',
    'invalid_input',
  ])
  expect(JSON.stringify(events)).not.toContain('walrus')
})

test.each([
  ['approve', 'succeeded', 1],
  ['reject', 'approval_rejected', 10],
])('parks for an approval, and goes on after %s', async (decision, told, balance) => {
  const account_id = await bank.account(10)
  const script = inTurn(call('pay-guarded', { account_id, amount: 9 }), ({ results }) => results[0].text)
  const task = await loop.task(script, {}, { actions: ['pay-guarded'] })
  await task.holds('awaited_execution is not null and not leased')
  const [{ execution_id }] = (await bank.get(`/tasks/${task.id}/executions`)).body.items
  expect((await bank.get(`/tasks/${task.id}`)).body.waiting_for).toEqual({ kind: 'execution', execution_id })
  await bank.post(`/executions/${execution_id}/${decision}`, {})
  expect((await task.ended()).result).toContain(told)
  expect(await bank.balance(account_id)).toBe(balance)
})

test('goes on when a request for approval expires', async () => {
  const payment = call('pay-urgently', { account_id: await bank.account(10), amount: 9 })
  const script = inTurn(payment, ({ results }) => results[0].text)
  const task = await loop.task(script, {}, { actions: ['pay-urgently'] })
  expect((await task.ended()).result).toContain('approval_expired')
})

test('parks for subtasks however they end, and delegation grants nothing', async () => {
  const account_id = await bank.account()
  const assignee_id = await loop.agent({ actions: [] })
  const trying = inTurn(call('deposit', { account_id, amount: 1 }), call('acta_give_up', { reason: 'Not allowed.' }))
  const calls = [{ goal: loop.goal(trying), assignee_id }, { goal: loop.goal(inTurn('Half.')) }]
    .concat({ goal: 'By hand', assignee_id: 'teller' })
    .map((given) => ({ name: 'acta_create_subtask', arguments: given }))
  const task = await loop.task(inTurn({ calls }, 'Early.', call('acta_wait_for_subtasks'), (to) => to.results[3].text))
  await task.holds('awaits_subtasks and not leased')
  const [byHand] = (await bank.get(`/tasks?parent_id=${task.id}&assignee_id=teller`)).body.items
  await bank.post(`/tasks/${byHand.task_id}/cancel`)
  expect(JSON.parse((await task.ended()).result).subtasks).toMatchObject([
    { status: 'failed', error: { code: 'gave_up', message: 'Not allowed.' } },
    { status: 'completed', result: 'Half.' },
    { status: 'cancelled' },
  ])
  expect(await bank.balance(account_id)).toBe(0)
})

test.each(['messages', 'pause'])('does not act on a reply that was overtaken by %s', async (route) => {
  const account_id = await bank.account()
  const { open, opened } = gate()
  const task = await loop.task(({ raw }) => (raw.includes('Do not pay') ? 'Stopped.' : opened))
  await task.wasAsked(1)
  const redirect = () => bank.post(`/tasks/${task.id}/messages`, { text: 'Do not pay.' })
  await (route === 'pause' ? bank.post(`/tasks/${task.id}/pause`) : redirect())
  open(call('deposit', { account_id, amount: 1 }))
  if (route === 'pause') {
    await task.holds('not leased')
    await redirect()
    await bank.post(`/tasks/${task.id}/resume`)
  }
  expect((await task.ended()).result).toBe('Stopped.')
  expect(await bank.balance(account_id)).toBe(0)
})

test('a message ends a wait for subtasks', async () => {
  const split = call('acta_create_subtask', { goal: 'By hand', assignee_id: 'teller' })
  const giveUp = ({ messages }) => call('acta_give_up', { reason: messages.at(-1).text })
  const task = await loop.task(inTurn(split, call('acta_wait_for_subtasks'), giveUp))
  await task.holds('awaits_subtasks and not leased')
  await bank.post(`/tasks/${task.id}/messages`, { text: 'Leave it.' })
  expect((await task.ended()).error).toEqual({ code: 'gave_up', message: 'Message from teller: Leave it.' })
})

test('a message stops a call that was waiting for the rate limit', async () => {
  const assignee_id = await loop.agent()
  await bank.query(`update acta.agents set rate_limit = '{"max": 1, "seconds": 3600}' where agent_id = $1`, [
    assignee_id,
  ])
  const calls = [
    { name: 'acta_list_agents' },
    ...call('acta_create_subtask', { goal: 'By hand', assignee_id: 'teller' }).calls,
  ]
  const task = await loop.task(
    inTurn({ calls }, ({ results }) => results[1].text),
    { assignee_id },
  )
  await task.holds(`status = 'in_progress' and not leased`)
  await bank.post(`/tasks/${task.id}/messages`, { text: 'Do not delegate.' })
  await bank.query('update acta.agents set rate_limit = null where agent_id = $1', [assignee_id])
  await bank.query('update acta.tasks set due_at = now() where task_id = $1 and finished_at is null and not leased', [
    task.id,
  ])
  expect((await task.ended()).result).toContain('was not made')
  expect((await bank.get(`/tasks?parent_id=${task.id}`)).body.items).toEqual([])
})

test.each(['openai', 'anthropic'])('%s: acts on no reply that is cut off or refused', async (provider) => {
  const account_id = await bank.account()
  const deposit = call('deposit', { account_id, amount: 1 })
  const script = inTurn(
    { ...deposit, finish: 'cut_off' },
    { text: 'Half an', finish: 'cut_off' },
    { ...deposit, finish: 'refused' },
  )
  const task = await loop.task(script, {}, { model: `${provider}:small` })
  expect((await task.ended()).error.code).toBe('model_refused')
  expect(task.asked()[2].messages.slice(2)).toMatchObject([
    { text: expect.stringContaining('was not made') },
    { text: 'Half an' },
    { text: expect.stringContaining('too long') },
  ])
  expect(await bank.balance(account_id)).toBe(0)
})

test('cancelling a task hangs up on its model', async () => {
  let closed = false
  const respond = (response) =>
    response.on('close', () => {
      closed = true
    })
  const task = await loop.task(() => ({ respond }))
  await task.wasAsked(1)
  await bank.post(`/tasks/${task.id}/cancel`)
  await eventually(() => closed).toBe(true)
})

test('holds no transaction while models think, and executions go on', async () => {
  const { open, opened } = gate()
  const assignee_id = await loop.agent()
  const tasks = await times(40, () => loop.task(() => opened, { assignee_id }))
  for (const task of tasks) await task.wasAsked(1)
  await eventually(() =>
    bank.value(`select count(*)::integer from pg_stat_activity
      where datname = current_database() and state = 'idle in transaction'`),
  ).toBe(0)
  expect((await bank.run('deposit', { account_id: await bank.account(), amount: 1 })).status).toBe('success')
  open('Done.')
  for (const task of tasks) expect((await task.ended()).result).toBe('Done.')
})
