import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { deploy } from '../../src/actions/deploy/deploy.ts'
import { eventually } from '../support/bank.ts'
import { download, openShop, shopProject, storeEvents } from './support.ts'

const card = '4111222233334444'
const masked = '[masked]'
let admin
let buyer
let charged
beforeAll(async () => {
  admin = await openShop()
  await admin.startWorker()
  buyer = await admin.clientFor({ agent: 'buyer' })
  charged = await buyer.run('charge', { card, order: 'a' })
})
afterAll(() => admin.close())

const seen = async (id) => (await admin.get(`/executions/${id}?wait=45`)).body
const listed = async (client, query) => (await client.get(`/executions?${new URLSearchParams(query)}`)).body

test('the calling agent sees its values, and an admin neither them nor their copies', async () => {
  expect(await buyer.outcome(charged.execution_id)).toMatchObject({ input: { card }, output: charged.output })
  expect(charged.output.receipt).toBe(`Paid with ${card}`)
  const shown = { input: { card: masked, order: 'a' }, output: { receipt: `Paid with ${masked}`, token: masked } }
  expect(await seen(charged.execution_id)).toMatchObject(shown)
  expect((await listed(admin, { state_key: 'order-a' })).items).toMatchObject([shown])
})

test("a follow-up with no mark of its own is masked by its parent's", async () => {
  const [{ execution_id }] = (await listed(admin, { parent_id: charged.execution_id })).items
  const text = `Paid with ${masked}`
  expect(await seen(execution_id)).toMatchObject({ input: { text }, output: { text } })
})

test('a follow-up stays masked once retention has deleted its parent', async () => {
  const parent_id = (await buyer.run('charge', { card, order: 'gone' })).execution_id
  const [{ execution_id }] = (await listed(admin, { parent_id })).items
  await buyer.outcome(execution_id)
  await admin.query('delete from acta.execution_log where execution_id = $1', [parent_id])
  expect(await seen(execution_id)).toMatchObject({ input: { text: masked }, output: { text: masked } })
  await admin.query('delete from acta.execution_log where execution_id = $1', [execution_id])
})

test('messages are masked, also in the answer to an admin who retries or cancels', async () => {
  const refused = await buyer.run('charge', { card, order: 'closed' })
  expect(refused.error.message).toContain(card)
  const message = `Card ${masked} is refused.`
  expect((await seen(refused.execution_id)).error).toMatchObject({ message, precondition: 'open' })
  const retried = await admin.post(`/executions/${refused.execution_id}/retry?wait=45`)
  const cancelled = await admin.post(`/executions/${refused.execution_id}/cancel`)
  expect(cancelled.body.code).toBe('already_finished')
  for (const { body, text } of [retried, cancelled]) {
    expect(body.execution.error.message).toBe(message)
    expect(text).not.toContain(card)
  }
})

test('a database error that quotes part of a value is masked whole', async () => {
  const failed = await buyer.run('parse', { card, order: 'z' })
  expect(failed.error.message).toContain(card.slice(0, 12))
  expect((await seen(failed.execution_id)).error).toMatchObject({ code: 'invalid_data', message: masked })
})

test("an atomic batch's error is masked on the items that did not cause it", async () => {
  const items = [
    { action: 'note', input: { text: 'first' } },
    { action: 'charge', input: { card, order: 'closed' } },
    { action: 'note', input: { text: 'last' } },
  ]
  const { body } = await buyer.post('/executions?wait=45', { items, atomic: true })
  expect(body.items).toHaveLength(3)
  for (const { execution_id, error } of body.items) {
    expect(error.message).toContain(card)
    expect((await seen(execution_id)).error.message).toBe(`Item 1 (charge): Card ${masked} is refused.`)
  }
})

test('input from SQL that fails its check is masked, in a misspelt field too', async () => {
  const input = { crad: card, card: '4111222' }
  const id = await admin.value(`select acta.enqueue('charge', $1, 'acme')`, [input])
  const shown = await seen(id)
  expect(shown).toMatchObject({ input: { crad: masked, card: masked }, error: { code: 'invalid_input' } })
  const retried = await admin.post(`/executions/${id}/retry`)
  expect(retried.status).toBe(422)
  expect(JSON.stringify(shown) + retried.text).not.toContain('4111222')
})

test('an approver, and an agent whose call is a repeat, see masked input and keys', async () => {
  const id = await buyer.submit('enrol', { card, order: card })
  const shown = { execution_id: id, input: { card: masked }, state_key: `card-${masked}` }
  const other = await admin.clientFor({ agent: 'other' })
  expect((await other.post('/actions/enrol/execute', { card, order: card })).body).toMatchObject(shown)
  const approver = await admin.clientFor({ agent: 'approver', scopes: ['approve'] })
  const approved = await approver.post(`/executions/${id}/approve?wait=45`, {})
  expect(approved.body).toMatchObject({ ...shown, status: 'success' })
  expect((await approver.post(`/executions/${id}/reject`, {})).body.execution).toMatchObject(shown)
  expect((await listed(admin, { state_key: `card-${card}` })).items).toEqual([])
  expect((await listed(buyer, { state_key: `card-${card}` })).items).toHaveLength(1)
})

test.each([{ card }, { text: `Paid with ${card}` }])('the filter %j confirms no guess', async (guess) => {
  const input = JSON.stringify(guess)
  expect(await listed(admin, { input, limit: 1 })).toEqual({ items: [], next_cursor: null })
  expect((await listed(buyer, { input })).items).not.toEqual([])
})

test('a filter on a plain field still finds the execution', async () => {
  expect((await listed(admin, { input: '{"order":"a"}' })).items).toMatchObject([{ input: { card: masked } }])
})

test('a state is masked in its data, history, hashes and preview', async () => {
  await buyer.run('charge', { card, order: 'b' })
  await admin.run('ship', { order: 'b' })
  const data = { card: masked, token: masked, order: 'b' }
  expect((await admin.get('/states/order-b')).body).toMatchObject({
    state_data: { ...data, step: 'shipped' },
    state_hash: masked,
  })
  expect((await admin.get('/states/order-b?version=1')).body.state_data).toEqual({ ...data, step: 'paid' })
  expect((await admin.get('/states/order-b/transitions')).body.items).toMatchObject([
    { patch: data, to_hash: masked },
    { patch: { step: 'shipped' }, from_hash: masked, to_hash: masked },
  ])
  expect((await admin.post('/actions/ship/preview', { order: 'b' })).body.state).toMatchObject({
    before: data,
    after: data,
  })
  expect((await buyer.get('/states/order-b')).body).toMatchObject({
    state_data: { card },
    state_hash: expect.stringMatching(/^[\da-f]{64}$/),
  })
})

test('a state stays masked after a rollback, and after its execution is deleted', async () => {
  await buyer.run('charge', { card, order: 'c' })
  const second = await buyer.run('charge', { card: '5500666677778888', order: 'c' })
  const undone = await admin.post(`/executions/${second.execution_id}/rollback?wait=45`)
  expect(undone.body).toMatchObject({ status: 'success', input: { card: masked } })
  expect((await buyer.get('/states/order-c')).body.state_data.card).toBe(card)
  expect((await admin.get('/states/order-c')).body.state_data).toMatchObject({ step: 'paid', card: masked })

  const gone = await buyer.run('charge', { card, order: 'd' })
  await eventually(
    async () => (await listed(buyer, { parent_id: gone.execution_id, status: 'success' })).items,
  ).toHaveLength(1)
  await admin.query('delete from acta.action_executions where trace_id = $1', [gone.execution_id])
  expect((await admin.get('/states/order-d')).body.state_data).toMatchObject({ step: 'paid', card: masked })
})

test("a schedule's input is masked for other agents", async () => {
  const { body } = await buyer.post('/schedules', {
    action: 'charge',
    input: { card, order: 'z' },
    cron: '0 0 1 1 *',
    paused: true,
  })
  const path = `/schedules/${body.schedule_id}`
  expect((await buyer.get(path)).body.input).toMatchObject({ card })
  expect((await admin.get('/schedules')).body.items).toMatchObject([{ input: { card: masked } }])
  for (const [method, end] of [
    ['GET', ''],
    ['POST', '/resume'],
    ['POST', '/pause'],
    ['DELETE', ''],
  ]) {
    expect((await admin.request(method, path + end)).body.input).toMatchObject({ card: masked })
  }
})

test("no export holds the value, not even its own agent's", async () => {
  const own = await admin.clientFor({ agent: 'buyer', scopes: ['read'] })
  const texts = [await (await download(own)).text()]
  for (const format of ['jsonl', 'chat'])
    texts.push((await admin.acta('export', '--tenant', 'acme', '--format', format)).lines.join())
  for (const text of texts) {
    expect(text).toContain(`Paid with ${masked}`)
    expect(text).not.toContain(card.slice(0, 12))
  }
})

test('events that were stored in the clear are masked in an export, in each shape that an agent reports', async () => {
  await admin.clientFor({ tenant: 'earlier' })
  const output = { receipt: 'r', token: 'hush-token' }
  const events = [
    { parameters: { card, order: 'a' }, result: output },
    { result: { execution_id: charged.execution_id, input: { card }, output } },
    { result: { execution: { status: 'success', output } } },
    { result: { ...output, execution: {} } },
    { result: JSON.stringify(output).slice(0, -1) },
    { type: 'message', role: 'tool', content: JSON.stringify(output) },
    { parameters: JSON.stringify({ card: 'hush "now"', order: 'for hush "now"' }) },
    { parameters: { card: '{"key": "hush"}' }, reasoning: '{"key": "hush"}' },
    { parameters: { card: masked }, input_hash: 'hush-hash' },
    { parameters: `{"card":"${card}","order":${'['.repeat(50_000)}${']'.repeat(50_000)}}` },
  ]
  await storeEvents(
    admin,
    events.map((event) => ({ ...event, tool: 'charge' })),
    'earlier',
  )
  for (const format of ['jsonl', 'chat']) {
    const { code, lines } = await admin.acta('export', '--tenant', 'earlier', '--format', format)
    expect(code).toBe(0)
    expect(lines.join()).toContain(masked)
    expect(lines.join()).not.toMatch(/hush|4111222233/)
  }
})

test("a tool's message that names only its call is masked, and JSON in a string stays JSON", async () => {
  const task_id = 'checkout'
  const items = [
    { task_id, tool: 'charge', tool_call_id: 'c1', parameters: { card, order: 'a' } },
    { task_id, type: 'message', role: 'tool', tool_call_id: 'c1', content: '{"token":"hush-token"}' },
    { task_id, tool: 'search', parameters: `{"number":${card}}` },
  ]
  expect((await buyer.post('/events/batch', { items })).status).toBe(201)
  const stored = await admin.value('select jsonb_agg(e order by event_id) from acta.events e where task_id = $1', [
    task_id,
  ])
  expect(stored).toMatchObject([{}, { content: `{"token":"${masked}"}` }, { parameters: `{"number":"${masked}"}` }])
})

test('a mark in a later version masks earlier executions as soon as it is deployed', async () => {
  const { execution_id } = await buyer.run('note', { text: 'a diagnosis' })
  expect((await seen(execution_id)).input.text).toBe('a diagnosis')
  const project = await mkdtemp(join(tmpdir(), 'acta-marked-'))
  await cp(shopProject, project, { recursive: true })
  const file = join(project, 'actions/cards.ts')
  await writeFile(file, (await readFile(file, 'utf8')).replace('text: z.string()', '$&.meta({ sensitive: true })'))
  await deploy(admin.database, project, {})
  await rm(project, { recursive: true })
  expect(await seen(execution_id)).toMatchObject({
    action_version: 1,
    input: { text: masked },
    output: { text: masked },
  })
})
