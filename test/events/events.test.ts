import { createHash } from 'node:crypto'
import { sql } from 'kysely'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventFilters } from '../../src/events/list.ts'
import { tally, times } from '../support/bank.ts'
import { createClient } from '../support/client.ts'
import { newTrace, openProject } from './support.ts'

let bank
beforeAll(async () => {
  bank = await openProject()
  await bank.startWorker()
})
afterAll(() => bank.close())

const list = async (filters, client = bank) => (await client.get(`/events?${new URLSearchParams(filters)}`)).body.items
async function stored(event, client = bank) {
  const { headers, status, text } = await client.post('/events', event)
  expect(status, text).toBe(201)
  return (await client.get(headers.get('location'))).body
}

test('a decision comes back as it was sent, in the trace of its traceparent', async () => {
  const trace = newTrace()
  const decision = {
    task_id: 'loan-7',
    step: 2,
    step_type: 'execute',
    trigger: { from: 'user' },
    reasoning: "It's due.\n'; --",
    tool: 'search',
    tool_call_id: 'call_1',
    parameters: { id: 7 },
    result: ['found'],
    input_tokens: 10,
    output_tokens: 5,
    latency_ms: 1.5,
  }
  const { body } = await bank.post('/events', decision, trace.headers)
  const input_hash = createHash('sha256').update('{"id": 7}').digest('hex')
  expect(await list({ input_hash })).toMatchObject([
    { ...decision, event_id: body.event_id, type: 'decision', agent_id: 'teller', tokens: 15, trace_id: trace.id },
  ])
})

test.each([
  [{}, ''],
  [{ type: 'audit' }, 'type'],
  [{ type: 'approval' }, 'type'],
  [{ tool: 'x', agent_id: 'boss' }, 'agent_id'],
  [{ tool: 'x', tenant_id: 'other' }, 'tenant_id'],
  [{ type: 'message', content: 'Hi' }, 'role'],
  [{ step_type: 'dream' }, 'step_type'],
  [{ trace_id: '0'.repeat(32) }, 'trace_id'],
  [{ tokens: 2 ** 31 }, 'tokens'],
  [{ reasoning: 'a\0b' }, 'reasoning'],
  [{ task_id: 'x'.repeat(257) }, 'task_id'],
  [{ execution_id: '00000000-0000-7000-8000-000000000000' }, 'execution_id'],
])('refuses %j', async (event, path) => {
  expect(await bank.post('/events', event)).toMatchObject({ status: 422, body: { errors: [{ path }] } })
})

test('concurrent repeats across two processes make one event, and a changed one fails alone', async () => {
  const other = createClient((await bank.startApi()).url, bank.key)
  const headers = { 'idempotency-key': 'k' }
  const answers = await times(40, (n) => (n % 2 ? bank : other).post('/events', { task_id: 'once' }, headers))
  expect(tally(answers.map(({ body }) => body.replayed))).toEqual({ false: 1, true: 39 })
  expect(new Set(answers.map(({ body }) => `${body.event_id} ${body.trace_id}`)).size).toBe(1)
  const mixed = await times(20, (n) => bank.post('/events', { task_id: 'next' }, n === 7 ? headers : {}))
  expect(tally(mixed.map(({ status, body }) => body.code ?? status))).toEqual({ 201: 19, idempotency_mismatch: 1 })
  expect(await list({ task_id: 'once' })).toHaveLength(1)
  expect(await list({ task_id: 'next' })).toHaveLength(19)
})

test('a batch keeps its order, is all or nothing, and is paged', async () => {
  const items = Array.from({ length: 1000 }, (_, step) => ({ task_id: 'long', step }))
  const send = (sent) => bank.post('/events/batch', { items: sent }, { 'idempotency-key': 'batch' })
  expect((await send([items[0], { role: 'user' }])).body.errors).toMatchObject([{ path: 'items.1.role' }])
  expect((await send(items.slice(0, 999))).status).toBe(201)
  expect((await send(items.slice(0, 999))).body.items[998].replayed).toBe(true)
  expect((await send(items)).body.code).toBe('idempotency_mismatch')
  const steps = []
  for (let cursor = ''; cursor !== null;) {
    const { body } = await bank.get(`/events?task_id=long&order=oldest&limit=200${cursor && `&cursor=${cursor}`}`)
    steps.push(...body.items.map(({ step }) => step))
    cursor = body.next_cursor
  }
  expect(steps).toEqual(items.slice(0, 999).map(({ step }) => step))
})

test('filters by containment and time, within what the key may see', async () => {
  const [mine, reader, stranger] = await Promise.all([
    bank.clientFor({ agent: 'bot' }),
    bank.clientFor({ agent: 'auditor', scopes: ['read'] }),
    bank.clientFor({ tenant: 'other', scopes: ['admin'] }),
  ])
  const event = { parameters: { order: { id: 9, tags: ['a', 'b'] } }, result: { ok: true } }
  const [first, second] = [await stored(event), await stored(event, mine)]
  const parameters = '{"order":{"tags":["b"]}}'
  expect(await list({ parameters, result: '{"ok":true}' }, reader)).toEqual([second, first])
  expect(await list({ parameters, result: '{"ok":false}' })).toEqual([])
  expect(await list({ parameters, created_after: second.created_at })).toEqual([second])
  expect(await list({ parameters, created_before: second.created_at })).toEqual([first])
  expect(await list({ parameters }, mine)).toEqual([second])
  expect(await list({ agent_id: 'teller' }, mine)).toEqual([])
  expect(await list({ parameters }, stranger)).toEqual([])
  for (const client of [mine, stranger]) expect((await client.get(`/events/${first.event_id}`)).status).toBe(404)
  expect((await reader.post('/events', event)).status).toBe(403)
  expect((await bank.get('/events?parameters={')).body.errors).toMatchObject([{ path: 'parameters' }])
})

test('finds a rare value far back, and not in a tenant that holds it under this name', async () => {
  const [far, stranger] = await Promise.all(['far', 'near'].map((tenant) => bank.clientFor({ tenant })))
  const rare = await stored({ data: { needle: 1 } }, far)
  for (const data of [{ needle: 1 }, { far: { needle: 1 } }]) await stored({ data }, stranger)
  await times(3, () => far.post('/events/batch', { items: Array(700).fill({ data: { hay: 1 } }) }))
  expect(await list({ data: '{"needle":1}' }, far)).toEqual([rare])
  expect(await list({ data: '{"hay":1}' }, far)).toHaveLength(50)
})

test('each filter by equality has an index', async () => {
  const indexes = await bank.value(`select string_agg(indexdef, ' ') from pg_indexes where tablename = 'events'`)
  const others = ['parameters', 'result', 'data', 'created_after', 'created_before', 'order', 'limit', 'cursor']
  for (const filter of eventFilters.keyof().options.filter((name) => !others.includes(name))) {
    expect(indexes).toContain(`(tenant_id, ${filter}, event_id)`)
  }
})

test("an event joins its execution's trace, unless the key may not see that", async () => {
  const { execution_id, trace_id } = await bank.run('note', {})
  expect(await stored({ execution_id })).toMatchObject({ trace_id, action: 'note' })
  expect((await (await bank.clientFor({ agent: 'bot' })).post('/events', { execution_id })).status).toBe(422)
})

test('concurrent events each get their own execution and its secrets, and only if their key may see it', async () => {
  const clients = await Promise.all(
    [{ agent: 'a' }, { agent: 'b' }, { agent: 'a', tenant: 'other' }].map(bank.clientFor),
  )
  const ssns = ['111-11-1111', '222-22-2222', '333-33-3333']
  const executions = await times(3, (n) => clients[n].run('enrol', { name: `Person${n}`, ssn: ssns[n] }))
  await times(45, async (n) => {
    const [sender, owner] = [n % 3, Math.floor(n / 3) % 3]
    const { execution_id, trace_id } = executions[owner]
    const event = { execution_id, reasoning: ssns.join(' ') }
    if (sender !== owner) return expect((await clients[sender].post('/events', event)).status).toBe(422)
    const reasoning = event.reasoning.replace(ssns[owner], '[masked]')
    expect(await stored(event, clients[sender])).toMatchObject({ trace_id, reasoning })
  })
})

test("an action's sensitive fields are masked before they are stored", async () => {
  const parameters = { name: 'Ada', ssn: '078-05-1120' }
  const result = { pin: 'pin-secret' }
  expect(await stored({ tool: 'enrol', parameters, result, reasoning: 'Enrol 078-05-1120.' })).toMatchObject({
    parameters: { name: 'Ada', ssn: '[masked]' },
    result: { pin: '[masked]' },
    reasoning: 'Enrol [masked].',
  })
  const execution = await bank.run('enrol', parameters)
  await stored({ tool: 'enrol', parameters: JSON.stringify(parameters), result: execution })
  await stored({ tool: 'enrol', parameters: '{"ssn":"078-05-1120', result: { execution } })
  await stored({ tool: 'enrol', parameters: { snn: '078-05-1120' } })
  await stored({ type: 'message', role: 'tool', tool: 'enrol', content: JSON.stringify(result) })
  await stored({ execution_id: execution.execution_id, reasoning: 'The PIN of 078-05-1120 is pin-secret.' })
  const said = { type: 'message', role: 'user', content: 'Mine is 078-05-1120.' }
  expect((await bank.post('/events/batch', { items: [said, { tool: 'enrol', parameters }] })).status).toBe(201)
  expect(await bank.value(`select count(*)::integer from acta.events e where e::text ~ '078-05|pin-secret'`)).toBe(0)
})

test('steering is audited with ids alone, and calling an action is not', async () => {
  const [bot, boss] = await Promise.all([
    bank.clientFor({ tenant: 'audited', agent: 'bot' }),
    bank.clientFor({ tenant: 'audited', agent: 'boss', scopes: ['admin'] }),
  ])
  const [approved, rejected, cancelled] = await times(3, () => bot.submit('guarded', {}))
  await bot.post(`/executions/${approved}/approve`)
  await boss.post(`/executions/${approved}/approve?wait=45`)
  await boss.post(`/executions/${rejected}/reject`, { note: 'private' })
  await bot.post(`/executions/${cancelled}/cancel`)
  await bot.post(`/executions/${approved}/rollback?wait=45`)
  const failed = await bot.run('note', { ok: false })
  await bot.post(`/executions/${failed.execution_id}/retry?wait=45`)
  await bot.post('/actions/note/validate', {})
  const schedule = { action: 'note', cron: '0 0 29 2 *', input: { text: 'private' } }
  const { schedule_id } = (await bot.post('/schedules', schedule)).body
  await bot.request('DELETE', `/schedules/${schedule_id}`)

  const events = await list({ order: 'oldest' }, boss)
  expect(events).toMatchObject([
    { type: 'audit', operation: 'approve_execution', agent_id: 'bot', data: { outcome: 'forbidden' } },
    { type: 'approval', agent_id: 'boss', execution_id: approved, action: 'guarded', data: { decision: 'approved' } },
    { type: 'approval', execution_id: rejected, data: { decision: 'rejected' } },
    { operation: 'cancel_execution', execution_id: cancelled, data: { outcome: 'success' } },
    { operation: 'rollback_execution', execution_id: approved },
    { operation: 'retry_execution', execution_id: failed.execution_id, trace_id: failed.trace_id },
    { operation: 'create_schedule', data: { schedule_id } },
    { operation: 'delete_schedule', data: { id: schedule_id } },
  ])
  expect(JSON.stringify(events)).not.toContain('private')
})

test('a refused tool call is audited in its trace, without its input', async () => {
  const bot = await bank.clientFor({ tenant: 'refused', agent: 'bot' })
  const { id, headers } = newTrace()
  await bot.post('/tools/missing', { text: 'private' }, headers)
  const events = await list({}, bot)
  expect(events).toMatchObject([{ type: 'audit', operation: 'call_tool', trace_id: id, data: { tool: 'missing' } }])
  expect(JSON.stringify(events)).not.toContain('private')
})

test('no role of the API can change an event', async () => {
  await expect(bank.database.asEngine(sql`update acta.events set step = 1`)).rejects.toThrow('permission denied')
  await expect(bank.database.asTenant('acme', sql`delete from acta.events`)).rejects.toThrow('permission denied')
})
