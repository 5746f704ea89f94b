import { afterAll, beforeAll, expect, test } from 'vitest'
import { openBank, times } from '../support/bank.ts'

let bank, ann, bob
beforeAll(async () => {
  bank = await openBank()
  ann = await bank.clientFor({ agent: 'ann' })
  bob = await bank.clientFor({ agent: 'bob' })
})
afterAll(() => bank.close())

const store = async (client, body) => (await client.post('/memories', body)).body.memory_id

test('a memory is private by default, and two agents never share a row', async () => {
  const id = await store(ann, { content: 'Tea at four.' })
  expect((await ann.get(`/memories/${id}`)).body).toMatchObject({ visibility: 'private', importance: 0.5, version: 1 })
  expect((await bob.get(`/memories/${id}`)).status).toBe(404)
  expect(await store(bob, { content: 'Tea at four.' })).not.toBe(id)
})

test('a batch keeps its order, and holds a repeat once', async () => {
  const items = [...'qwertyq'].map((content) => ({ content, source: 'keys' }))
  const { body } = await ann.post('/memories/batch', { items })
  expect(body.items[6]).toEqual({ memory_id: body.memory_ids[0], created: false })
  expect(await bank.value(`select string_agg(content, '' order by seq) from acta.memories where source = 'keys'`)).toBe(
    'qwerty',
  )
})

test('one fact stored 600 times at once leaves one memory', async () => {
  const ids = await times(20, async () => {
    const items = Array(29).fill({ content: 'Once.' })
    return [await store(ann, items[0]), ...(await ann.post('/memories/batch', { items })).body.memory_ids]
  })
  expect(ids.flat()).toEqual(Array(600).fill(ids[0][0]))
  expect(await bank.value(`select count(*)::integer from acta.memories where content = 'Once.'`)).toBe(1)
})

test.each([
  { content: ' ' },
  { content: 'a\0' },
  { content: 'a', visibility: 'project' },
  { content: 'a', agent_id: 'bob' },
  { content: 'a', metadata: { a: 'a'.repeat(20_000) } },
])('bad input %# is refused', async (body) => {
  expect([400, 422]).toContain((await ann.post('/memories', body)).status)
})
