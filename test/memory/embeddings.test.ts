import { sql } from 'kysely'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { NearestMemories } from '../../src/memory/embeddings/nearest.ts'
import { EmbeddingEndpoint } from '../../src/models/embedding-endpoint.ts'
import { eventually, openBank } from '../support/bank.ts'
import { createClient } from '../support/client.ts'
import { installPgvector, pgvectorIsAvailable, startEmbeddingEndpoint } from '../support/embeddings.ts'
import { runActa, spawnActa } from '../support/processes.ts'

const available = await pgvectorIsAvailable()
const agent = (tenant_id, agent_id = 'teller') => ({ tenant_id, agent_id, scopes: ['execute'] })
const idsOf = (found) => found.map(({ memory_id }) => memory_id)
let bank

async function store(client, content, more = {}) {
  const { status, body, text } = await client.post('/memories', { content, ...more })
  expect(status, text).toBe(201)
  return body.memory_id
}

beforeAll(async () => {
  bank = await openBank()
})
afterAll(() => bank.close())

test('without pgvector a memory is stored, and one with an embedding is refused', async () => {
  await store(bank, 'plain')
  const { status, body } = await bank.post('/memories', { content: 'x', embedding: [1, 2] })
  expect([status, body.detail]).toEqual([422, expect.stringContaining('create extension vector')])
})

test.each([
  ['[0, 0]', 'all zeros'],
  ['[]', 'at least 1'],
  ['[1, 1e999]', 'embedding'],
  [JSON.stringify(Array(4001).fill(1)), 'at most 4000'],
])('refuses unusable embedding %#', async (embedding, reason) => {
  const { status, text } = await bank.post('/memories', `{"content": "x", "embedding": ${embedding}}`)
  expect([status, text]).toEqual([422, expect.stringContaining(reason)])
})

describe.skipIf(!available)('with pgvector, installed later in a schema of its own', () => {
  let nearest
  beforeAll(async () => {
    await bank.query('create schema "Ext s"')
    await installPgvector(bank, '"Ext s"')
    nearest = new NearestMemories(bank.database)
  })

  test("the first embedding fixes its own tenant's size, and a refused write fixes none", async () => {
    const [one, two] = [await bank.clientFor({ tenant: 'one' }), await bank.clientFor({ tenant: 'two' })]
    expect((await one.post('/memories', { content: 'x', visibility: 'project', embedding: [1] })).status).not.toBe(201)
    const east = await store(one, 'east', { embedding: [1e300, 0, 0] })
    const north = await store(one, 'north', { embedding: [0, 1e-300, 0] })
    const wide = await store(two, 'wide', { embedding: Array(4000).fill(1) })
    const { status, body } = await one.post('/memories', { content: 'short', embedding: [1, 2] })
    expect([status, body.detail]).toEqual([422, expect.stringMatching(/has 2 dimensions.*"caller".*has 3/)])
    expect(await bank.value(`select count(*)::integer from acta.memories where content = 'short'`)).toBe(0)
    expect(idsOf(await nearest.find(agent('one'), { embedding: [1, 2, 0], limit: 5 }))).toEqual([north, east])
    expect(idsOf(await nearest.find(agent('two'), { embedding: Array(4000).fill(2), limit: 5 }))).toEqual([wide])
    expect(await nearest.find(agent('one', 'other'), { embedding: [1, 2, 0], limit: 5 })).toEqual([])
    await expect(nearest.find(agent('one'), { embedding: [1], limit: 5 })).rejects.toThrow('has 1 dimensions')
  })

  test('a search through the API finds by a vector what shares no word, within its project and filter', async () => {
    const client = await bank.clientFor({ tenant: 'api' })
    const { project_id } = (await client.post('/projects', { name: 'Pets' })).body
    const items = [
      { content: 'no vector', project_id },
      { content: 'kitten', project_id, embedding: [1, 0] },
      { content: 'puppy', project_id, embedding: [0, 1], metadata: { barks: true } },
      { content: 'tiger', embedding: [1, 0.1] },
    ]
    expect((await client.post('/memories/batch', { items })).status).toBe(201)
    const search = (more, as = client) => as.post('/memories/search', { query: 'cat', embedding: [1, 0], ...more })
    const find = async (...args) => (await search(...args)).body.items.map(({ content }) => content)
    expect(await find()).toEqual(['kitten', 'tiger', 'puppy'])
    expect(await find({ project_id })).toEqual(['kitten', 'puppy'])
    expect(await find({ filter: { barks: true } })).toEqual(['puppy'])
    expect(await find({ query: 'puppy' })).toEqual(['puppy', 'kitten', 'tiger'])
    expect(await find({}, await bank.clientFor({ tenant: 'api', agent: 'outsider' }))).toEqual([])
    for (const embedding of [[1], [0, 0]]) expect((await search({ embedding })).status).toBe(422)
  })

  test('a memory whose vector cannot be stored is not stored either, and fixes no size', async () => {
    const client = await bank.clientFor({ tenant: 'atomic' })
    await bank.query(`alter table acta.memory_vectors add constraint fault check (tenant_id <> 'atomic')`)
    const { status } = await client.post('/memories', { content: 'half', embedding: [1, 2] })
    await bank.query('alter table acta.memory_vectors drop constraint fault')
    expect(status).toBeGreaterThanOrEqual(400)
    expect(await bank.value(`select count(*)::integer from acta.memories where tenant_id = 'atomic'`)).toBe(0)
    await store(client, 'whole', { embedding: [1, 2, 3] })
  })

  test("a long document's embedding finds its first piece", async () => {
    const content = Array.from({ length: 40 }, (_, n) => `# Part ${n}\n\n${'word '.repeat(150)}`).join('\n\n')
    const id = await store(await bank.clientFor({ tenant: 'long' }), content, { embedding: [1, 1] })
    const first = await bank.value('select memory_id from acta.memories where document_id = $1 order by seq', [id])
    expect(idsOf(await nearest.find(agent('long'), { embedding: [1, 1], limit: 5 }))).toEqual([first])
  })

  test('a vector follows its memory through sharing, deletion, restoring and an edit', async () => {
    const id = await store(await bank.clientFor({ tenant: 'life' }), 'life', { embedding: [1, 1] })
    const after = async (change) => {
      await bank.query(`update acta.memories set ${change} where memory_id = $1`, [id])
      return idsOf(await nearest.find(agent('life', 'other'), { embedding: [1, 1], limit: 5 }))
    }
    expect(await after(`visibility = 'team'`)).toEqual([id])
    expect(await after('deleted_at = now()')).toEqual([])
    expect(await after('deleted_at = null')).toEqual([id])
    expect(await after(`content = 'edited'`)).toEqual([])
  })

  test('a search that may see 1% of the rows, or filters down to them, returns its full limit', async () => {
    const client = await bank.clientFor({ tenant: 'crowd' })
    for (const from of [0, 700, 1400]) {
      const items = Array.from({ length: 700 }, (_, index) => from + index).map((n) => ({
        content: `fact ${n}`,
        visibility: n % 100 === 0 ? 'team' : 'private',
        embedding: [n % 100 === 0 ? -9 : 9, Math.sin(n), Math.cos(n * 7), Math.sin(n * 13)],
      }))
      expect((await client.post('/memories/batch', { items })).status).toBe(201)
    }
    const query = { embedding: [1, 0, 0, 0], limit: 20 }
    const shared = await nearest.find(agent('crowd', 'other'), query)
    expect(shared.map(({ similarity }) => similarity < 0)).toEqual(Array(20).fill(true))
    const all = await nearest.find(agent('crowd'), query)
    expect(all.map(({ similarity }) => similarity > 0)).toEqual(Array(20).fill(true))
    const filtered = await nearest.find(agent('crowd'), { ...query, filter: sql`m.visibility = 'team'` })
    expect(filtered.map(({ similarity }) => similarity < 0)).toEqual(Array(20).fill(true))
  })

  describe('and an endpoint', () => {
    let endpoint
    let client
    let early
    const waiting = () => bank.query(`select memory_id, error from acta.embedding_queue where tenant_id = 'auto'`)
    const search = async (text) => {
      const finder = new NearestMemories(bank.database, new EmbeddingEndpoint({ url: endpoint.url, model: 'unused' }))
      return finder.find(agent('auto'), { text, limit: 1 })
    }
    const acta = (env, ...args) => runActa(args, { DATABASE_URL: bank.url, ...endpoint.env, ...env })
    beforeAll(async () => {
      endpoint = await startEmbeddingEndpoint()
      client = await bank.clientFor({ tenant: 'auto' })
      early = await store(client, 'red apples')
      await bank.startWorker({ ...endpoint.env, ACTA_EMBEDDING_KEY: 'secret' })
      client = createClient((await bank.startApi(endpoint.env)).url, client.key)
    })
    afterAll(() => endpoint.close())

    test("embeds what was stored before, and leaves callers' own tenants alone", async () => {
      await eventually(waiting).toEqual([])
      expect(endpoint.requests[0]).toMatchObject({ model: 'test-model', authorization: 'Bearer secret' })
      expect(idsOf(await search('apples'))).toEqual([early])
      expect(endpoint.requests.flatMap(({ input }) => input)).not.toContain('edited')
      const { body } = await client.post('/memories', { content: 'x', embedding: [1] })
      expect(body.detail).toMatch(/has 1 dimensions.*"test-model".*has 64/)
    })

    test('writes and searches outlast an outage, and the work is done after it', async () => {
      endpoint.intercept = () => ({ status: 429, headers: { 'retry-after': '1' } })
      const id = await store(client, 'blue whales')
      await eventually(waiting).toEqual([{ memory_id: id, error: 'The embedding endpoint answered 429.' }])
      expect(await search('whales')).toEqual([])
      endpoint.intercept = undefined
      await eventually(async () => idsOf(await search('whales'))).toEqual([id])
    })

    test('an edit during embedding does not get the old vector', async () => {
      let release
      endpoint.intercept = () => new Promise((resolve) => (release = resolve))
      const id = await store(client, 'old words')
      await eventually(() => release).toBeDefined()
      await bank.query(`update acta.memories set content = 'green tea' where memory_id = $1`, [id])
      endpoint.intercept = undefined
      release()
      await eventually(waiting).toEqual([])
      expect(await search('green tea')).toEqual([{ memory_id: id, similarity: expect.closeTo(1, 2) }])
    })

    test('one refused text holds up no other', async () => {
      endpoint.intercept = ({ input }) => input.includes('poison') && { status: 400 }
      const items = ['a', 'b', 'poison', 'c'].map((content) => ({ content }))
      const { body } = await client.post('/memories/batch', { items })
      const error = 'The embedding endpoint answered 400.'
      await eventually(waiting).toEqual([{ memory_id: body.items[2].memory_id, error }])
      expect((await acta({}, 'doctor')).lines.join()).toContain(`auto: 1 waiting. ${error}`)
    })

    test('reembed goes on where it stopped, and searches use the old model until it ends', async () => {
      endpoint.intercept = undefined
      await client.post('/memories/batch', { items: Array.from({ length: 40 }, (_, n) => ({ content: `n ${n}` })) })
      await eventually(async () => (await waiting()).length).toBeLessThanOrEqual(1)
      const next = { ACTA_EMBEDDING_MODEL: 'next', ACTA_EMBEDDING_DIMENSIONS: '200' }
      const sent = () => endpoint.requests.filter(({ model }) => model === 'next').flatMap(({ input }) => input)
      let held = false
      endpoint.intercept = ({ model, input }) => {
        if (model !== 'next' || !input.includes('n 39')) return undefined
        held = true
        return new Promise(() => {})
      }
      const env = { DATABASE_URL: bank.url, ...endpoint.env, ...next }
      const child = spawnActa(['memory', 'reembed', '--tenant', 'auto'], env)
      try {
        await eventually(() => held).toBe(true)
      } finally {
        await child.stop('SIGKILL')
      }
      expect(idsOf(await search('red apples'))).toEqual([early])
      expect(endpoint.requests.at(-1).model).toBe('test-model')

      endpoint.intercept = undefined
      expect((await acta(next, 'memory', 'reembed', '--tenant', 'auto')).lines.join()).toContain(
        'next, with 200 dimensions',
      )
      expect(sent().filter((text) => text === 'red apples')).toHaveLength(1)
      expect(idsOf(await search('red apples'))).toEqual([early])
      const widths = await bank.query(
        `select width, count(*)::integer from acta.memory_vectors where tenant_id = 'auto' group by 1`,
      )
      expect(widths).toEqual([{ width: 256, count: 47 }])
    })
  })
})
