import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually } from '../support/bank.ts'
import { newTrace, openProject, receiver } from './support.ts'

let bank
let bot
beforeAll(async () => {
  bank = await openProject()
  bot = await bank.clientFor({ agent: 'bot' })
  await bank.startWorker()
})
afterAll(() => bank.close())

const story = async (client, id) => (await client.get(`/traces/${id}`)).body.items

test('a trace is one story, the same in pages, and each key sees its part', async () => {
  const { id, headers } = newTrace()
  const boss = await bank.clientFor({ agent: 'boss', scopes: ['approve'] })
  await bot.post('/events', { step_type: 'plan' }, headers)
  await bot.run('pack', { parcel: 'a', weight: 3 }, headers)
  const execution_id = await bot.submit('ship', { parcel: 'a' }, headers)
  await bank.query(`insert into outages values ('depot')`)
  await boss.post(`/executions/${execution_id}/approve`)
  await eventually(async () => (await bot.get(`/executions/${execution_id}`)).body.attempt_errors).not.toEqual([])
  await bank.query('delete from outages')
  const { attempts, attempt_errors } = await bot.outcome(execution_id)
  await bank.post('/events', { step_type: 'reflect' }, headers)

  const items = await story(bank, id)
  expect(items).toMatchObject([
    { type: 'decision', step_type: 'plan' },
    { type: 'execution', action: 'pack', input: { weight: 3 } },
    { type: 'state', state_key: 'parcel-a', version: 1, before: null, after: { step: 'packed', weight: 3 } },
    { type: 'outcome', status: 'success' },
    { type: 'execution', execution_id },
    { type: 'approval', agent_id: 'boss', data: { decision: 'approved' } },
    ...attempt_errors.map(({ attempt }) => ({ type: 'attempt', execution_id, attempt })),
    { type: 'state', before: { step: 'packed', weight: 3 }, after: { step: 'shipped', weight: 3 } },
    { type: 'outcome', execution_id, status: 'success', attempts },
    { type: 'decision', step_type: 'reflect' },
  ])
  const paged = []
  for (let cursor = ''; cursor !== null;) {
    const { body } = await bank.get(`/traces/${id}?limit=3${cursor && `&cursor=${cursor}`}`)
    paged.push(...body.items)
    cursor = body.next_cursor
  }
  expect(paged).toEqual(items)
  expect((await bank.get(`/traces/${id}?cursor=next`)).body.errors).toMatchObject([{ path: 'cursor' }])
  expect(await story(bot, id)).toEqual(items.slice(0, -1))
  expect(await story(boss, id)).toEqual(items.filter((item) => item.execution_id === execution_id && !item.after))
  for (const options of [{ agent: 'nobody' }, { tenant: 'other', scopes: ['admin'] }]) {
    expect((await (await bank.clientFor(options)).get(`/traces/${id}`)).status).toBe(404)
  }
})

test("sensitive fields and their copies in the state are masked in another agent's view", async () => {
  await bot.run('enrol', { name: 'Ada', ssn: '078-05-1119' })
  const { trace_id } = await bot.run('enrol', { name: 'Ada', ssn: '078-05-1120' })
  const items = await story(bank, trace_id)
  expect(items[1]).toMatchObject({ before: { ssn: '[masked]' }, after: { step: 'enrolled', ssn: '[masked]' } })
  expect(JSON.stringify(items)).not.toMatch(/078-05|pin-secret/)
  expect((await story(bot, trace_id))[0].input.ssn).toBe('078-05-1120')
})

test('a trace shows each attempt at a delivery, and no payload', async () => {
  await receiver(bank, 'carrier', [503])
  const { trace_id, execution_id } = await bot.run('notify', {})
  await eventually(() => story(bot, trace_id)).toMatchObject([
    { type: 'execution' },
    { type: 'send', execution_id, destination: 'carrier', status: 'delivered' },
    { type: 'outcome' },
    { type: 'delivery', attempt: 1, http_status: 503 },
    { type: 'delivery', attempt: 2, http_status: 200 },
  ])
  expect(JSON.stringify(await story(bank, trace_id))).not.toContain('private')
})

test("a subscription's message is in the trace, for a key that may read everything", async () => {
  await receiver(bank, 'ops')
  await bank.acta('destinations', 'subscribe', 'ops', '--action', 'note')
  const { trace_id, execution_id } = await bot.run('note', {})
  await eventually(() => story(bank, trace_id)).toMatchObject([
    { type: 'execution' },
    { type: 'outcome' },
    { type: 'send', execution_id, destination: 'ops', status: 'delivered' },
    { type: 'delivery', execution_id, destination: 'ops', http_status: 200 },
  ])
  expect(await story(bot, trace_id)).toMatchObject([{ type: 'execution' }, { type: 'outcome' }])
})
