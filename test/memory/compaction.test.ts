import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest'
import { eventually, openBank } from '../support/bank.ts'
import { startModels } from '../support/models.ts'

let bank, mock, author, outsider, project_id, path, worker
beforeAll(async () => {
  ;[bank, mock] = await Promise.all([openBank(), startModels()])
  author = await bank.clientFor({ agent: 'author' })
  outsider = await bank.clientFor({ agent: 'outsider' })
  worker = await bank.startWorker(mock.env)
})
afterAll(() => Promise.all([bank.close(), mock.close()]))
beforeEach(async () => {
  project_id = (await author.post('/projects', { name: 'P' })).body.project_id
  path = `/projects/${project_id}/compaction`
  mock.requests.length = 0
  mock.script = echo
})

const notesOf = ({ task }) => JSON.parse(task).map(({ content }) => content)
const echo = (asked) => `Summary: ${notesOf(asked).join(', ')}`
async function store(word, fields = {}) {
  const items = [1, 2, 3].map((n) => ({ project_id, content: `${word} ${n}`, ...fields }))
  return (await author.post('/memories/batch', { items })).body.memory_ids
}
const turnOn = (rule = {}) => bank.request('PUT', path, { model: 'openai:small', unread_days: 0, ...rule })
const rests = () =>
  eventually(() =>
    bank.value('select lease is null and next_pass_at > now() from acta.compaction_rules where project_id = $1', [
      project_id,
    ]),
  ).toBe(true)
const compact = (rule) => turnOn(rule).then(rests)
const live = async (by = author) => (await by.get(`/memories?project_id=${project_id}`)).body.items
const texts = async (by) => (await live(by)).map(({ content }) => content).sort()
const edit = (id, body) => author.request('PUT', `/memories/${id}`, body)
async function holdModel() {
  const { promise: gate, resolve: open } = Promise.withResolvers()
  mock.script = (asked) => gate.then(() => echo(asked))
  await turnOn()
  await eventually(() => mock.requests.length).toBe(1)
  return open
}

test('it is off until an admin turns it on, and leaves recent memories alone', async () => {
  await store('recent')
  expect((await author.get(path)).body.model).toBeNull()
  expect((await author.request('PUT', path, { model: 'openai:small' })).status).toBe(403)
  await compact({ unread_days: 1 })
  expect(mock.requests).toEqual([])
})

test('each audience gets a prompt and a summary of its own, and policies and private memories stay', async () => {
  const ids = await store('inner', { importance: 0.75, metadata: { customer: 7 } })
  await store('open', { visibility: 'team', metadata: { customer: 7 } })
  await store('mine', { visibility: 'private' })
  await store('rule', { record_type: 'policy' })
  await compact({ model: 'anthropic:small' })
  expect(mock.requests.map(echo).sort()).toEqual([
    'Summary: inner 1, inner 2, inner 3',
    'Summary: open 1, open 2, open 3',
  ])
  expect(await texts(outsider)).toEqual(['Summary: open 1, open 2, open 3'])
  expect(await texts()).toHaveLength(8)
  const summary = (await live()).find(({ content }) => content.startsWith('Summary: inner'))
  expect(summary).toMatchObject({ visibility: 'project', importance: 0.75, metadata: { customer: 7, summary_of: ids } })
  expect((await edit(summary.memory_id, { visibility: 'team' })).status).toBe(403)
  expect((await author.get(`/memories/${ids[0]}`)).body).toMatchObject({
    archived_at: expect.any(String),
    deleted_at: null,
  })
  for (const id of ids) await author.post(`/memories/${id}/restore`)
  await compact()
  expect(mock.requests).toHaveLength(2)
})

test.each([
  ['privatised', (id) => edit(id, { visibility: 'private' })],
  ['edited', (id) => edit(id, { content: 'Other.', record_type: 'policy' })],
  ['deleted', (id) => author.request('DELETE', `/memories/${id}`)],
  ['purged', (id) => bank.post(`/memories/${id}/purge`)],
])('a summary is erased when a source is %s, and the others come back', async (word, change) => {
  const [id] = await store(word, { visibility: 'team' })
  await compact()
  const [summary] = await live()
  const seq = await bank.value('select seq from acta.memories where memory_id = $1', [summary.memory_id])
  expect((await change(id)).status).toBe(200)
  expect((await texts(outsider)).filter((text) => text.includes(word))).toEqual([`${word} 2`, `${word} 3`])
  expect(
    await bank.query(
      'select from acta.memories where seq = $1 union all select from acta.memory_terms where seq = $1',
      [seq],
    ),
  ).toEqual([])
})

test('a source that changes during the model call voids the summary', async () => {
  const [id] = await store('racing')
  const open = await holdModel()
  expect((await edit(id, { visibility: 'private' })).status).toBe(200)
  open()
  await rests()
  expect(await texts()).toEqual(['racing 1', 'racing 2', 'racing 3'])
})

test('a reply that is cut off changes nothing, and the rule says why', async () => {
  await store('kept')
  mock.script = () => ({ text: 'Half a', finish: 'cut_off' })
  await compact()
  expect(await texts()).toEqual(['kept 1', 'kept 2', 'kept 3'])
  expect((await author.get(path)).body.last_error).toContain('no whole summary')
})

test("another worker takes over a killed one's lease, and one summary is stored", async () => {
  await store('crash')
  const open = await holdModel()
  await worker.stop('SIGKILL')
  open()
  await bank.query('update acta.compaction_rules set next_pass_at = now() where project_id = $1', [project_id])
  worker = await bank.startWorker(mock.env)
  await rests()
  expect(await texts()).toEqual(['Summary: crash 1, crash 2, crash 3'])
})
