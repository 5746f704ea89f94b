import { afterAll, beforeAll, expect, test } from 'vitest'
import { openShop, storeEvents } from './support.ts'

let bank
beforeAll(async () => {
  bank = await openShop()
  await bank.startWorker()
})
afterAll(() => bank.close())

let tenants = 0
async function newTenant() {
  const tenant = `tenant-${++tenants}`
  return {
    ...(await bank.clientFor({ tenant })),
    store: (events) => storeEvents(bank, events, tenant),
    async chat(...args) {
      const { code, lines } = await bank.acta('export', '--tenant', tenant, '--format', 'chat', ...args)
      expect(code, lines.join()).toBe(0)
      return lines.map((line) => JSON.parse(line))
    },
  }
}

const say = (role, content, more) => ({ type: 'message', role, content, ...more })
const inTask = (task_id, events) => events.map((event) => ({ task_id, ...event }))
const call = (id, name, args) => ({ id, type: 'function', function: { name, arguments: args } })
const trace = 'ab'.repeat(16)

test('a task is one line, in which each call is followed by its result', async () => {
  const tenant = await newTenant()
  await tenant.store(
    inTask('t', [
      say('system', 'Be brief.'),
      say('user', 'Two cities?'),
      { step: 1, reasoning: 'Looking.', tool: 'weather', tool_call_id: 'a', parameters: { city: 'Oslo' } },
      {
        step: 1,
        reasoning: 'Looking.',
        tool: 'weather',
        tool_call_id: 'b',
        parameters: '{"city": "Lima"}',
        result: { c: 20 },
      },
      { type: 'audit', operation: 'cancel_execution' },
      say('tool', 'cold', { tool_call_id: 'a' }),
      say('tool', 'an answer to no call', { tool_call_id: 'z' }),
      { step: 2, tool: 'clock', tool_call_id: 'c' },
      say('assistant', 'Cold and mild.'),
    ]),
  )
  const [line, ...rest] = await tenant.chat()
  expect(rest).toEqual([])
  expect(line).toMatchObject({ schema_version: 1, task_id: 't' })
  expect(line.messages).toEqual([
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Two cities?' },
    {
      role: 'assistant',
      content: 'Looking.',
      tool_calls: [call('a', 'weather', '{"city":"Oslo"}'), call('b', 'weather', '{"city": "Lima"}')],
    },
    { role: 'tool', tool_call_id: 'a', name: 'weather', content: 'cold' },
    { role: 'tool', tool_call_id: 'b', name: 'weather', content: '{"c":20}' },
    { role: 'assistant', content: null, tool_calls: [call('c', 'clock', '{}')] },
    { role: 'tool', tool_call_id: 'c', name: 'clock', content: 'null' },
    { role: 'assistant', content: 'Cold and mild.' },
  ])
})

test('interleaved conversations that span pages come out whole, and filters choose among them', async () => {
  const tenant = await newTenant()
  const numbers = Array.from({ length: 700 }, (_, n) => `${n}`)
  const homes = [{ task_id: 'x' }, { task_id: 'y', trace_id: trace }, { trace_id: trace }]
  await tenant.store([
    ...numbers.flatMap((n) => homes.map((home) => say('user', n, home))),
    ...inTask('z', [say('user', 'Note it.'), { tool: 'note' }]),
  ])
  const lines = await tenant.chat()
  expect(lines.map(({ task_id }) => task_id)).toEqual(['x', 'y', 'z', null])
  for (const at of [0, 1, 3]) expect(lines[at].messages.map(({ content }) => content)).toEqual(numbers)
  expect(await tenant.chat('--action', 'note')).toEqual([lines[2]])
  expect(await tenant.chat('--until', '2001-01-01')).toEqual([])
})

test('a trace of bare calls is a conversation too', async () => {
  const tenant = await newTenant()
  const traceparent = `00-${trace}-${'1'.repeat(16)}-01`
  const alone = await tenant.run('note', { text: 'alone' })
  await tenant.run('note', { text: 'first' }, { traceparent })
  await tenant.run('charge', { card: '4111222233334444', order: 'closed' }, { traceparent })
  const lines = await tenant.chat()
  expect(lines.map(({ trace_id }) => trace_id)).toEqual([alone.trace_id, trace])
  expect(lines[1].messages).toMatchObject([
    { tool_calls: [{ function: { name: 'note', arguments: '{"text":"first"}' } }] },
    { role: 'tool', content: '{"text":"first"}' },
    { tool_calls: [{ function: { name: 'charge' } }] },
    { role: 'tool', content: expect.stringContaining('Card [masked] is refused.') },
  ])
  expect(await tenant.chat('--action', 'charge')).toEqual([lines[1]])
})

test('a call that joins the trace of an earlier one is in its line', async () => {
  const tenant = await newTenant()
  const { trace_id } = await tenant.run('note', { text: 'first' })
  await tenant.run('note', { text: 'second' }, { traceparent: `00-${trace_id}-${'1'.repeat(16)}-01` })
  const messages = [{}, { content: '{"text":"first"}' }, {}, { content: '{"text":"second"}' }]
  expect(await tenant.chat()).toMatchObject([{ trace_id, messages }])
})

test("a decision takes its execution's result, and a secret is masked through the conversation", async () => {
  const tenant = await newTenant()
  const card = '4111222233334444'
  const { execution_id, trace_id } = await tenant.run('charge', { card, order: 'z' })
  await tenant.store([
    { trace_id, trigger: `Pay with ${card}`, reasoning: `I will charge ${card}.` },
    { trace_id, tool: 'charge', parameters: JSON.stringify({ card }), execution_id },
  ])
  expect(await tenant.chat()).toMatchObject([
    {
      messages: [
        { role: 'user', content: 'Pay with [masked]' },
        { role: 'assistant', content: 'I will charge [masked].' },
        { tool_calls: [{ function: { name: 'charge', arguments: '{"card":"[masked]"}' } }] },
        { role: 'tool', content: '{"token":"[masked]","receipt":"Paid with [masked]"}' },
      ],
    },
  ])
})
