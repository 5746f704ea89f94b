import { fileURLToPath } from 'node:url'
import { sql } from 'kysely'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually, openBank } from '../support/bank.ts'

let bank, project_id
const as = {}
beforeAll(async () => {
  bank = await openBank({ project: fileURLToPath(new URL('../fixtures/memory', import.meta.url)) })
  for (const agent of ['owner', 'author', 'member', 'readonly', 'outsider'])
    as[agent] = await bank.clientFor({ agent, scopes: ['execute', 'read'] })
  as.admin = await bank.clientFor({ agent: 'admin', scopes: ['admin'] })
  as.stranger = await bank.clientFor({ tenant: 'other', agent: 'author', scopes: ['admin'] })
  project_id = (await as.owner.post('/projects', { name: 'P' })).body.project_id
  for (const [agent, role] of [
    ['author', 'member'],
    ['member', 'member'],
    ['readonly', 'readonly'],
  ]) {
    await as.owner.request('PUT', `/projects/${project_id}/members/${agent}`, { role })
  }
  await bank.startWorker()
})
afterAll(() => bank.close())

const store = async (body) => (await as.author.post('/memories', { project_id, ...body })).body.memory_id
const edit = (id, body, client = as.author) => client.request('PUT', `/memories/${id}`, body)
const exported = async ({ url, key }) =>
  (await fetch(`${url}/export?kind=memory`, { headers: { authorization: `Bearer ${key}` } })).text()
async function who(may) {
  const names = []
  for (const [name, client] of Object.entries(as)) if (await may(client, name)) names.push(name)
  return names.join(' ')
}

test.each([
  ['private', 'author', 'author'],
  ['project', 'owner author member readonly', 'owner author'],
  ['team', 'owner author member readonly outsider admin', 'owner author admin'],
])('%s memories are read by %s, and deleted by %s', async (visibility, readers, deleters) => {
  const id = await store({ content: 'Rule.', visibility })
  expect(await who(async (client) => (await client.get(`/memories/${id}`)).status === 200)).toBe(readers)
  expect(await who(async (client) => (await client.get('/memories')).text.includes(id))).toBe(readers)
  expect(await who(async (client) => (await exported(client)).includes(id))).toBe(readers)
  const tool = async ({ url, key }) =>
    (
      await fetch(`${url}/mcp`, {
        method: 'POST',
        headers: {
          authorization: `Bearer ${key}`,
          'content-type': 'application/json',
          accept: 'application/json, text/event-stream',
        },
        body: JSON.stringify({
          jsonrpc: '2.0',
          id: 1,
          method: 'tools/call',
          params: { name: 'acta_get_memory', arguments: { id } },
        }),
      })
    ).text()
  expect(await who(async (client) => (await tool(client)).includes('Rule.'))).toBe(readers)
  expect(JSON.stringify(await bank.acta('export', '--tenant', 'acme', '--kind', 'memory')).includes(id)).toBe(
    visibility === 'team',
  )
  expect(await who(async (client, name) => (await edit(id, { content: name }, client)).status === 200)).toBe('author')
  expect(await who(async (client) => (await client.request('DELETE', `/memories/${id}`)).status === 200)).toBe(deleters)
  expect(
    await who(
      async (client) => (await client.post('/memories', { content: 'New.', visibility, project_id })).status === 201,
    ),
  ).toBe('owner author member')
})

test.each([
  ['private', 'author', 'author'],
  ['project', 'owner author member readonly', 'owner author'],
  ['team', 'owner author member readonly outsider admin', 'owner author admin'],
])('in SQL, %s memories are selected by %s, and marked deleted by %s', async (visibility, readers, deleters) => {
  const id = await store({ content: 'In SQL.', visibility })
  const whoMay = (statement) =>
    who(async (_, name) => {
      const [tenant_id, agent_id] = name === 'stranger' ? ['other', 'author'] : ['acme', name]
      const scopes = ['admin', 'stranger'].includes(name) ? ['admin'] : ['execute', 'read']
      const rows = await bank.database.asAgent({ tenant_id, agent_id, scopes }, statement(agent_id)).catch((error) => {
        if (error.code !== '42501') throw error
        return []
      })
      return rows.length > 0
    })
  const update = (change) => sql`update acta.memories set ${change} where memory_id = ${id} returning 1`
  // Without RETURNING on the insert, the select policy cannot refuse in the insert policy's place.
  const insert = (author) => sql`
    with stored as (
      insert into acta.memories (tenant_id, memory_id, agent_id, project_id, visibility, content)
      values ('acme', gen_random_uuid(), ${author}, ${project_id}, ${visibility}, 'Inserted.'))
    select 1`
  expect(await whoMay(() => sql`select 1 from acta.memories where memory_id = ${id}`)).toBe(readers)
  expect(await whoMay(insert)).toBe('owner author member')
  expect(await whoMay(() => insert('author'))).toBe('author')
  expect(await whoMay((agent) => update(sql`content = ${agent}::text || ' in SQL'`))).toBe('author')
  expect(await whoMay(() => update(sql`agent_id = 'member'`))).toBe('')
  expect(await whoMay(() => sql`select 1 from acta.memory_versions where memory_id = ${id}`)).toBe(readers)
  expect(await whoMay(() => update(sql`deleted_at = now()`))).toBe(deleters)
  expect(await whoMay(() => sql`delete from acta.memories where memory_id = ${id} returning 1`)).toBe('')
})

test('each command has one policy at most, since two would be ORed', async () => {
  const policies = await bank.query(
    `select tablename::text, string_agg(cmd, ' ' order by cmd) as commands from pg_policies
     where schemaname = 'acta' and tablename in ('memories', 'memory_versions', 'memory_reads', 'forgetting_rules') group by 1`,
  )
  expect(Object.fromEntries(policies.map(({ tablename, commands }) => [tablename, commands]))).toEqual({
    memories: 'INSERT SELECT UPDATE',
    memory_versions: 'SELECT',
    forgetting_rules: 'INSERT SELECT UPDATE',
  })
})

test('step.remember in TypeScript stores every option', async () => {
  const { output } = await as.author.run('learn', { text: 'Learnt.', project: project_id })
  expect((await as.outsider.get(`/memories/${output.memory_id}`)).body).toMatchObject({
    content: 'Learnt.',
    project_id,
    visibility: 'team',
    kind: 'procedural',
    record_type: 'context',
    importance: 0.25,
    source: 'lessons',
    metadata: { length: 7 },
  })
})

test('overlapping serializable transactions that remember new things all commit', async () => {
  const sessions = [await bank.session(), await bank.session()]
  for (const session of sessions) {
    await session.query(`begin isolation level serializable; set local app.tenant_id = 'acme'; set local app.agent_id = 'author';
      select set_config('acta.execution_id', gen_random_uuid()::text, true)`)
  }
  for (const round of [1, 2, 3]) {
    for (const [index, session] of sessions.entries()) {
      await session.query('select acta.remember($1)', [{ content: `Overlap ${round} ${index}.`, project_id }])
    }
  }
  for (const session of sessions) await session.query('commit')
  expect(await bank.value(`select count(*)::integer from acta.memories where content like 'Overlap %'`)).toBe(6)
})

test('history keeps each version, for those who could read it', async () => {
  const id = await store({ content: 'Draft.', visibility: 'private' })
  expect((await edit(id, { content: 'Final.', visibility: 'team' })).body.version).toBe(2)
  expect((await as.author.get(`/memories/${id}/history`)).body.items).toMatchObject([{ content: 'Draft.' }])
  expect((await as.member.get(`/memories/${id}/history`)).body.items).toEqual([])
})

test('deleted text can be stored anew, and then the old one is not restored beside it', async () => {
  const id = await store({ content: 'Twice.' })
  await as.author.request('DELETE', `/memories/${id}`)
  expect(await store({ content: 'Twice.' })).not.toBe(id)
  expect((await as.author.post(`/memories/${id}/restore`)).body.code).toBe('duplicate_memory')
})

test('pieces follow their document through edits, deletion and a purge', async () => {
  const sections = (word) => [1, 2, 3].map((n) => `# Part ${n}\n\n${`${word} `.repeat(380)}end`)
  const id = await store({ content: sections('oak').join('\n\n').padEnd(4001) })
  const pieces = async (client) =>
    (await client.get(`/memories?document_id=${id}`)).body.items.map(({ content }) => content)
  expect(await pieces(as.member)).toEqual(sections('oak'))
  await edit(id, { content: sections('elm').join('\n\n') })
  await edit(id, { visibility: 'private' })
  expect(await pieces(as.member)).toEqual([])
  await as.author.request('DELETE', `/memories/${id}`)
  expect(await pieces(as.author)).toEqual([])
  await as.author.post(`/memories/${id}/restore`)
  expect(await pieces(as.author)).toEqual(sections('elm'))
  await bank.query(
    `insert into acta.memory_vectors (tenant_id, memory_id, audience, model_id, width, searchable, embedding)
     select tenant_id, memory_id, audience, 1, 1, true, '{1}' from acta.memories where document_id = $1`,
    [id],
  )
  const ids = await bank.value('select array_agg(memory_id::text) from acta.memories where document_id = $1', [id])
  const indexed = () =>
    bank.value(
      `select array[(select count(*) from acta.memory_terms where term in ('oak', 'elm')),
        (select count(*) from acta.memory_term_lists where terms && '{oak,elm}'),
        (select count(*) from acta.memory_vectors where memory_id = any ($1)),
        (select count(*) from acta.embedding_queue where memory_id = any ($1))]::integer[]`,
      [ids],
    )
  expect(await indexed()).toEqual([3, 3, 3, 3])
  expect((await as.author.post(`/memories/${id}/purge`)).status).toBe(403)
  expect((await as.stranger.post(`/memories/${id}/purge`)).status).toBe(404)
  expect((await bank.post(`/memories/${id}/purge`)).status).toBe(200)
  expect(await indexed()).toEqual([0, 0, 0, 0])
  expect(
    await bank.query(
      `select 1 from acta.memories where content like '# Part%' union select 1 from acta.memory_versions where content like '# Part%'`,
    ),
  ).toEqual([])
})

test('step.remember obeys membership, is audited, and is undone with its effect', async () => {
  const note = (client, id, text) => client.run('note', { id, text, project: project_id })
  const { output, execution_id } = await note(as.author, 1, 'Noted.')
  expect((await as.member.get(`/memories/${output.memory_id}`)).body).toMatchObject({
    content: 'Noted.',
    agent_id: 'author',
    record_type: 'decision',
  })
  expect(await bank.value(`select data ->> 'memory_id' from acta.events where execution_id = $1`, [execution_id])).toBe(
    output.memory_id,
  )
  expect((await note(as.author, 1, 'Lost.')).status).toBe('failed')
  expect((await note(as.readonly, 2, 'Lost.')).status).toBe('failed')
  expect(await bank.query(`select 1 from acta.memories where content = 'Lost.'`)).toEqual([])
})

test('a rule archives what is unimportant and unread, and storing it again brings it back', async () => {
  const old = (content, more) => store({ content, importance: 0.1, source: 'old', ...more })
  const [, read] = [
    await old('Idle.'),
    await old('Read.'),
    await old('Big.', { importance: 0.9 }),
    await old('Law.', { record_type: 'policy' }),
  ]
  await bank.query(`update acta.memories set updated_at = now() - interval '40 days' where source = 'old'`)
  await as.member.get(`/memories/${read}`)
  await eventually(() => bank.query('select 1 from acta.memory_reads where memory_id = $1', [read])).toHaveLength(1)
  const path = `/projects/${project_id}/forgetting`
  expect((await as.member.get(path)).body.unread_days).toBe(null)
  expect(await who(async (client) => (await client.request('PUT', path, { unread_days: 30 })).status === 200)).toBe(
    'owner admin',
  )
  await bank.startWorker()
  const archived = async () =>
    (await as.member.get('/memories?status=archived')).body.items.map(({ content }) => content)
  await eventually(archived).toEqual(['Idle.'])
  await old('Idle.')
  expect(await archived()).toEqual([])
})
