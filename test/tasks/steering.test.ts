import { sql } from 'kysely'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { openBank, times } from '../support/bank.ts'

let bank
let boss
let agents = 0
beforeAll(async () => {
  bank = await openBank()
  boss = await agent()
})
afterAll(() => bank.close())

async function agent(options = {}) {
  const id = `agent-${++agents}`
  return { id, ...(await bank.clientFor({ agent: id, scopes: ['execute'], ...options })) }
}
const put = (by, id, body) => by.request('PUT', `/agents/${id}`, body)
const create = async (fields, by = boss) => (await by.post('/tasks', { goal: 'Do it', ...fields })).body.task_id
const claim = async (by, query = '') => (await by.post(`/tasks/claim${query}`)).body.task
const setup = {
  model: 'openai:small',
  large_model: 'anthropic:large',
  system_prompt: 'Be brief.',
  actions: ['deposit'],
  tools: ['search'],
  claims: { region: 'eu' },
  max_steps: 5,
}

test("only an admin sets up an agent's model, and the database holds to that too", async () => {
  const self = await agent()
  const principal = { tenant_id: 'acme', agent_id: self.id, scopes: ['execute'] }
  for (const [field, value] of Object.entries(setup)) {
    expect((await put(self, self.id, { [field]: value })).status).toBe(403)
    const update = sql`update acta.agents set ${sql.ref(field)} = ${value}`
    await expect(bank.database.asAgent(principal, update)).rejects.toThrow('admin scope')
  }
  expect((await put(bank, self.id, setup)).body).toMatchObject(setup)
  expect((await put(self, self.id, { role: 'Clerk' })).body).toMatchObject({ ...setup, role: 'Clerk' })
  expect((await put(bank, self.id, { model: 'small' })).text).toContain('openai|anthropic')
  const narrow = await agent({ scopes: ['admin'], actions: ['deposit'] })
  expect((await put(narrow, self.id, { actions: ['withdraw'] })).status).toBe(403)
})

test('the prompt, grants and claims are hidden from other agents', async () => {
  await put(bank, 'hidden', { ...setup, role: 'hidden' })
  const hidden = { model: setup.model, system_prompt: null, actions: null, tools: null, claims: null }
  expect((await boss.get('/agents/hidden')).body).toMatchObject(hidden)
  expect((await boss.get('/agents?role=hidden')).body.items).toMatchObject([hidden])
  expect((await (await agent({ scopes: ['read'] })).get('/agents/hidden')).body).toMatchObject(setup)
})

test('an agent with a model claims nothing itself', async () => {
  const doer = await agent()
  const budgets = { difficulty: 'hard', max_steps: 3, max_tokens: 2 ** 40, max_seconds: 60, max_depth: 0 }
  await create({ assignee_id: doer.id, ...budgets })
  await put(bank, doer.id, { model: 'openai:small' })
  expect((await doer.post('/tasks/claim')).status).toBe(403)
  await put(bank, doer.id, { model: null })
  expect(await claim(doer)).toMatchObject({ ...budgets, attempt: 1 })
})

test('a pause covers the subtree, later subtasks too, until its top is resumed', async () => {
  const doer = await agent()
  const root = await create()
  const child = await create({ parent_id: root, assignee_id: doer.id })
  expect((await doer.post(`/tasks/${child}/pause`)).status).toBe(403)
  expect((await boss.post(`/tasks/${root}/pause`)).body.paused).toBe(true)
  const late = await create({ parent_id: child }, doer)
  expect(await claim(doer)).toBeNull()
  expect((await doer.post(`/tasks/${late}/resume`)).text).toContain('Its parent is paused')
  const claiming = claim(doer, '?wait=30')
  expect((await boss.post(`/tasks/${root}/resume`)).body.paused).toBe(false)
  expect((await claiming).task_id).toBe(child)
  expect((await claim(doer)).task_id).toBe(late)
  await boss.post(`/tasks/${root}/cancel`)
  expect((await boss.post(`/tasks/${root}/pause`)).body.code).toBe('task_finished')
})

test('messages are numbered, limited, audited without their text, and read by those who see the task', async () => {
  const [doer, outsider] = [await agent(), await agent()]
  const id = await create({ assignee_id: doer.id })
  const path = `/tasks/${id}/messages`
  expect((await doer.post(path, { text: 'Mine' })).status).toBe(403)
  await times(10, () => boss.post(path, { text: 'Use the blue one' }))
  expect((await doer.get(path)).body.items.map(({ n }) => n)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10])
  expect((await outsider.get(path)).status).toBe(404)
  const audits = await bank.query(`select data from acta.events where operation = 'redirect_task' and agent_id = $1`, [
    boss.id,
  ])
  expect(audits).toEqual(Array(10).fill({ data: { outcome: 'success', id } }))
  await bank.query('update acta.task_messages set n = 100 where n = 10')
  expect((await boss.post(path, { text: 'More' })).text).toContain('100 messages')
  await boss.post(`/tasks/${id}/cancel`)
  expect((await boss.post(path, { text: 'Late' })).body.code).toBe('task_finished')
})

test("an agent's status follows its tasks", async () => {
  const [doer, outsider] = [await agent(), await agent()]
  const status = async () => (await outsider.get(`/agents/${doer.id}`)).body.status
  const id = await create({ assignee_id: doer.id })
  expect(await status()).toBe('idle')
  await claim(doer)
  expect(await status()).toBe('running')
  await boss.post(`/tasks/${id}/pause`)
  expect(await status()).toBe('paused')
  await doer.post(`/tasks/${id}/fail`, {})
  expect(await status()).toBe('error')
  await doer.post(`/tasks/${await create({ assignee_id: doer.id })}/complete`, {})
  expect(await status()).toBe('idle')
})
