import { sql } from 'kysely'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually, openBank } from '../support/bank.ts'

let bank
const as = {}
beforeAll(async () => {
  bank = await openBank()
  for (const agent of ['owner', 'member', 'readonly', 'outsider', 'new@x']) as[agent] = await bank.clientFor({ agent })
  as.reader = await bank.clientFor({ agent: 'reader', scopes: ['read'] })
  as.foreign = await bank.clientFor({ agent: 'owner', tenant: 'other', scopes: ['admin'] })
  as.admin = bank
})
afterAll(() => bank.close())

async function newProject() {
  const { status, body } = await as.owner.post('/projects', { name: 'Loans' })
  expect([status, body.role]).toEqual([201, 'owner'])
  const path = `/projects/${body.project_id}`
  for (const role of ['member', 'readonly']) await as.owner.request('PUT', `${path}/members/${role}`, { role })
  return { id: body.project_id, path }
}

test('an agent describes itself, an admin anyone, and only given fields change', async () => {
  const put = (who, id, body) => as[who].request('PUT', `/agents/${id}`, body)
  await put('member', 'member', { role: 'Analyst', capabilities: ['sql', '100%'] })
  expect((await put('member', 'member', { capabilities: ['100%'] })).body.role).toBe('Analyst')
  expect((await put('member', 'member', {})).body).toMatchObject({ role: 'Analyst', capabilities: ['100%'] })
  expect((await put('member', 'owner', { role: 'x' })).status).toBe(403)
  expect((await put('admin', 'fresh', { role: 'Clerk' })).status).toBe(200)
  expect((await put('admin', '-bad', {})).status).toBe(422)
  const found = async (query, who = 'outsider') =>
    (await as[who].get(`/agents?${query}`)).body.items.map((agent) => agent.agent_id)
  expect(await found('role=Clerk')).toEqual(['fresh'])
  expect(await found('role=Clerk', 'foreign')).toEqual([])
  for (const query of ['capability=100%25', 'query=ANALY', 'query=%25']) expect(await found(query)).toEqual(['member'])
  expect(await found('limit=1&cursor=fresh')).toEqual(['member'])
})

test.each([
  ['owner', 200, 200],
  ['member', 200, 403],
  ['readonly', 200, 403],
  ['outsider', 404, 404],
  ['reader', 200, 403],
  ['admin', 200, 200],
  ['foreign', 404, 404],
])('%s reads a project with %i and changes its members with %i', async (who, read, write) => {
  const { id, path } = await newProject()
  expect((await as[who].get(path)).status).toBe(read)
  expect((await as[who].get(`${path}/members`)).status).toBe(read)
  const listed = (await as[who].get('/projects')).body.items.some((project) => project.project_id === id)
  expect(listed).toBe(read === 200)
  expect((await as[who].request('PUT', `${path}/members/new@x`, {})).status).toBe(write)
  expect((await as[who].request('PUT', `${path}/members/member`, { role: 'owner' })).status).toBe(write)
  expect((await as[who].request('DELETE', `${path}/members/owner`)).status).toBe(write)
})

test.each([
  ['acme', 'owner', 'execute', true, true],
  ['acme', 'member', 'execute', true, false],
  ['acme', 'readonly', 'execute', true, false],
  ['acme', 'outsider', 'execute', false, false],
  ['acme', 'outsider', 'read', true, false],
  ['acme', 'outsider', 'admin', true, true],
  ['other', 'owner', 'admin', false, false],
])(
  'in SQL, %s/%s with %s sees a project: %s, and manages it: %s',
  async (tenant_id, agent_id, scope, sees, manages) => {
    const { id } = await newProject()
    const run = (query) => bank.database.asAgent({ tenant_id, agent_id, scopes: [scope] }, query)
    const reaches = async (query) => (await run(query)).length > 0
    expect(await reaches(sql`select 1 from acta.projects where project_id = ${id}`)).toBe(sees)
    expect(await reaches(sql`select 1 from acta.project_members where project_id = ${id}`)).toBe(sees)
    const add = sql`insert into acta.project_members values ('acme', ${id}, 'new@x', 'member')`
    if (manages) await run(add)
    else await expect(run(add)).rejects.toThrow('row-level')
    const row = (agent) => sql`where project_id = ${id} and agent_id = ${agent} returning 1`
    expect(await reaches(sql`update acta.project_members set role = 'owner' ${row('member')}`)).toBe(manages)
    expect(await reaches(sql`delete from acta.project_members ${row('owner')}`)).toBe(manages)
    for (const query of [
      sql`insert into acta.projects values ('acme', gen_random_uuid(), 'p', 'owner')`,
      sql`update acta.projects set name = 'x'`,
      sql`delete from acta.projects`,
      sql`update acta.project_members set project_id = ${id}`,
    ]) {
      await expect(run(query)).rejects.toThrow('permission denied')
    }
  },
)

test('the policies keep an agent from changing another, or its own limit', async () => {
  const run = (query) => bank.database.asAgent({ tenant_id: 'acme', agent_id: 'member', scopes: ['execute'] }, query)
  expect(await run(sql`update acta.agents set role = role returning agent_id`)).toEqual([{ agent_id: 'member' }])
  await expect(run(sql`update acta.agents set rate_limit = null`)).rejects.toThrow('permission denied')
  await expect(run(sql`insert into acta.agents (tenant_id, agent_id) values ('acme', 'x')`)).rejects.toThrow(
    'row-level',
  )
})

test('a member who leaves loses the project at once, and an unknown agent cannot join', async () => {
  const { path } = await newProject()
  expect((await as.member.request('DELETE', `${path}/members/member`)).status).toBe(200)
  expect((await as.member.get(path)).status).toBe(404)
  expect((await as.owner.request('PUT', `${path}/members/nobody`, {})).body.detail).toBe('There is no agent "nobody".')
})

test('a project keeps an owner when two step down at once', async () => {
  const { id, path } = await newProject()
  expect((await as.owner.request('PUT', `${path}/members/owner`, { role: 'member' })).body.code).toBe('last_owner')
  await as.owner.request('PUT', `${path}/members/member`, { role: 'owner' })
  const session = await bank.session()
  await session.query('begin')
  await session.query(`delete from acta.project_members where project_id = $1 and agent_id = 'member'`, [id])
  const leaving = as.owner.request('DELETE', `${path}/members/owner`)
  const waiting = `select count(*)::integer from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`
  await eventually(() => bank.value(waiting)).toBe(1)
  await session.query('commit')
  expect((await leaving).body.code).toBe('last_owner')
})
