import { randomUUID } from 'node:crypto'
import { sql } from 'kysely'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually, openBank, tally, times } from '../support/bank.ts'
import { createClient } from '../support/client.ts'

const apiEnv = { ACTA_CONVERSATIONS_PER_HOUR: '10' }
let bank
let ann
let bob
beforeAll(async () => {
  bank = await openBank({ apiEnv })
  ann = await bank.clientFor({ agent: 'ann' })
  bob = await bank.clientFor({ agent: 'bob' })
})
afterAll(() => bank.close())

async function start(client, input = {}, headers = {}) {
  const { body } = await client.post('/conversations', input, headers)
  return { ...body, id: body.conversation_id, path: `/conversations/${body.conversation_id}` }
}
const expireIn = (id, span) =>
  bank.query('update acta.conversations set expires_at = now() + $2::interval where conversation_id = $1', [id, span])

test('messages sent at once are numbered without gaps, and one writer of a context wins', async () => {
  const { path } = await start(ann)
  await times(8, (n) => ann.post(`${path}/messages`, { content: `${n}` }))
  const { items } = (await ann.get(`${path}/messages?cursor=2`)).body
  expect(items.map((message) => message.position)).toEqual([3, 4, 5, 6, 7, 8])
  const etag = (await ann.get(path)).headers.get('etag')
  const writes = await times(6, (n) => ann.request('PUT', `${path}/context`, { n }, { 'if-match': etag }))
  expect(tally(writes.map(({ status }) => status))).toEqual({ 200: 1, 412: 5 })
  const { context } = writes.find(({ status }) => status === 200).body
  expect((await ann.get(path)).body).toMatchObject({ context, version: 2, message_count: 8 })
  expect((await ann.request('PUT', `${path}/context`, {})).status).toBe(428)
})

test('only its agent sees or changes a conversation', async () => {
  const { id, path } = await start(ann)
  await ann.post(`${path}/messages`, { content: 'secret' })
  for (const other of [bob, bank, await bank.clientFor({ agent: 'ann', tenant: 'other' })]) {
    const answers = await Promise.all([
      other.get(path),
      other.get(`${path}/messages`),
      other.get(`/states/${id}`),
      other.post(`${path}/messages`, { content: 'x' }),
      other.request('PUT', `${path}/context`, {}, { 'if-match': '1' }),
      other.request('DELETE', path),
    ])
    expect(tally(answers.map(({ status }) => status))).toEqual({ 404: 6 })
    expect((await other.get('/conversations')).body.items).toEqual([])
  }
  expect((await ann.get('/conversations?limit=1')).body.items[0].conversation_id).toBe(id)
  expect((await ann.request('DELETE', path)).status).toBe(200)
  expect((await ann.get(path)).status).toBe(404)
})

test('a repeat is free, and the quota holds across processes and deletions', async () => {
  const one = await bank.clientFor({ agent: 'busy' })
  const two = createClient((await bank.startApi(apiEnv)).url, one.key)
  const key = { 'idempotency-key': 'k' }
  const repeats = await times(6, (n) => start(n % 2 ? one : two, {}, key))
  expect(new Set(repeats.map(({ id }) => id)).size).toBe(1)
  expect((await start(one, { context: { a: 1 } }, key)).code).toBe('idempotency_mismatch')
  await one.request('DELETE', repeats[0].path)
  const answers = await times(14, (n) => (n % 2 ? one : two).post('/conversations', {}))
  expect(tally(answers.map(({ status }) => status))).toEqual({ 201: 9, 429: 5 })
})

test('policies are those that the agent may read, and their text is never copied', async () => {
  const { project_id } = (await ann.post('/projects', { name: 'P' })).body
  expect((await start(bob, { project_id })).code).toBe('not_found')
  await ann.request('PUT', `/projects/${project_id}/members/bob`, { role: 'readonly' })
  const store = (content, visibility, type = 'policy') =>
    bank.query(
      `insert into acta.memories (tenant_id, memory_id, project_id, agent_id, content, visibility, record_type)
       values ('acme', $1, $2, 'ann', $3, $4, $5)`,
      [randomUUID(), project_id, content, visibility, type],
    )
  await store('first', 'project')
  await store('second', 'project')
  await store('hers', 'private')
  await store('fact', 'project', 'finding')
  const { path } = await start(bob, { project_id })
  await store('late', 'project')
  const policies = async () => (await bob.get(path)).body.policies.map(({ content }) => content)
  expect(await policies()).toEqual(['first', 'second'])
  await bank.query(`update acta.memories set deleted_at = now() where content = 'first'`)
  expect(await policies()).toEqual(['second'])
  await ann.request('DELETE', `/projects/${project_id}/members/bob`)
  expect(await policies()).toEqual([])
})

test('a snapshot has versions, belongs to its agent, and can be deleted and restored', async () => {
  const path = '/snapshots/crm/a%2Fb'
  const put = (data, headers = {}) => ann.request('PUT', path, { data, source_version: 'v' }, headers)
  expect((await put({ n: 1 })).status).toBe(201)
  expect((await put({ n: 2 })).body).toMatchObject({ source: 'crm', record_id: 'a/b', version: 2 })
  expect((await put({ n: 3 }, { 'if-match': '1' })).status).toBe(412)
  expect((await bob.get(`${path}?agent_id=ann`)).status).toBe(404)
  expect((await bank.get(`${path}?agent_id=ann`)).body.data).toEqual({ n: 2 })
  await ann.request('DELETE', path)
  expect((await ann.get(path)).status).toBe(404)
  expect((await ann.get('/snapshots')).body.items).toEqual([])
  expect((await ann.get('/snapshots?source=crm&include_deleted=true')).body.items).toHaveLength(1)
  expect((await ann.post(`${path}/restore`)).body).toMatchObject({ data: { n: 2 }, version: 4, deleted_at: null })
})

test("an action's state of the same key is another row, which only the engine writes", async () => {
  const { id, path } = await start(ann, { context: { mine: true } })
  await ann.request('PUT', '/snapshots/erp/1', { data: { mine: true } })
  for (const key of [id, 'ann/erp/1']) {
    await bank.database.asEngine(sql`
      insert into acta.state_transitions select written.* from acta.read_state('acme', ${key}) state, acta.write_state(
        'acme', ${key}, row_id, state.version, state_data, state_hash, '{"step": "a"}', gen_random_uuid(), 'act', 'ann') written`)
  }
  expect((await ann.get(path)).body.context).toEqual({ mine: true })
  expect((await ann.get('/snapshots/erp/1')).body.data).toEqual({ mine: true })
  await ann.request('PUT', '/snapshots/erp/1', { data: {} })
  await ann.request('PUT', `${path}/context`, {}, { 'if-match': '1' })
  expect(await bank.acta('verify')).toEqual({ code: 0, lines: [expect.stringMatching(/: 0 broken/)] })
  await ann.request('DELETE', path)
  for (const key of [id, 'ann%2Ferp%2F1']) {
    expect((await ann.get(`/states/${key}`)).body).toMatchObject({ version: 1, state_data: { step: 'a' } })
  }
  const admin = { tenant_id: 'acme', agent_id: 'ann', scopes: ['admin'] }
  for (const change of [sql`update acta.agent_states set version = 9`, sql`delete from acta.agent_states`]) {
    expect(await bank.database.asAgent(admin, sql`${change} where kind = 'action' returning 1`)).toEqual([])
  }
})

test('a write renews a conversation, and an expired one is gone at once and then swept', async () => {
  const key = { 'idempotency-key': 'again' }
  const { id, path, expires_at } = await start(ann, {}, key)
  await expireIn(id, '1 hour')
  await ann.post(`${path}/messages`, { content: [{ type: 'text', text: 'hi' }] })
  expect((await ann.get(path)).body.expires_at >= expires_at).toBe(true)
  await expireIn(id, '0')
  expect((await ann.get(`${path}/messages`)).status).toBe(404)
  expect((await ann.post(`${path}/messages`, { content: 'late' })).status).toBe(404)
  const next = await start(ann, {}, key)
  expect(next).toMatchObject({ replayed: false, message_count: 0 })
  await ann.post(`${next.path}/messages`, { content: 'hi' })
  await expireIn(next.id, '0')
  await bank.startWorker()
  const left = `select (select count(*) from acta.agent_states where state_key = $1::text)
    + (select count(*) from acta.conversation_messages where conversation_id::text = $1)`
  await eventually(() => bank.value(left, [next.id])).toBe('0')
})
