import { randomUUID } from 'node:crypto'
import { sql } from 'kysely'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { rank } from '../../src/memory/search/rank.ts'
import { eventually, openBank } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
})
afterAll(() => bank?.close())

const insert = `insert into acta.memories (tenant_id, memory_id, agent_id, visibility, content, source, metadata, importance, project_id, updated_at)
  values ($1, gen_random_uuid(), $2, $3, $4, $5, $6, $7, $8, now() - $9::interval) returning memory_id`

/** A new tenant, with these memories in order. */
async function remembering(...memories) {
  const tenant = `t${randomUUID().slice(0, 8)}`
  const client = await bank.clientFor({ tenant, agent: 'ann' })
  async function store(memory, session = undefined) {
    const {
      content,
      agent = 'ann',
      visibility = 'private',
      source,
      metadata = {},
      importance = 0.5,
      project,
      age = '0',
    } = typeof memory === 'string' ? { content: memory } : memory
    await (session ?? bank).query(insert, [
      tenant,
      agent,
      visibility,
      content,
      source,
      metadata,
      importance,
      project,
      age,
    ])
  }
  for (const memory of memories) await store(memory)
  async function search(query, options = {}) {
    const { status, body, text } = await client.post('/memories/search', { query, ...options })
    expect(status, text).toBe(200)
    return body.items
  }
  const find = async (query, options = {}) => (await search(query, options)).map(({ content }) => content)
  return { tenant, client, store, search, find }
}

test.each([
  ['refunded payments', 'We refund a payment'],
  ['buying', 'She bought it'],
  ['数据库', '我们使用PostgreSQL数据库存储订单'],
  ['postgresql', '我们使用PostgreSQL数据库存储订单'],
  ['猫', '我的猫很可爱'],
  ['東京の会議', '明日は東京で会議があります'],
  ['データ', 'ﾃﾞｰﾀﾍﾞｰｽ'],
  ['ね', 'ねこ'],
  ['api 42', 'ＡＰＩ４２ ＡＰＩ'],
  ['서울', '서울에서 만나요'],
  ['cafe', 'Le CAFÉ'],
  ['STRASSE', 'Straße'],
  ['москва', 'МОСКВА'],
  ['2041', 'See INV-2041.'],
  ['user', 'getUserName'],
  ['to be or not to be', 'To be, or not'],
  ["'); \\ & | ! :* quote", 'a quote'],
])('%s finds %s', async (query, content) => {
  const { find } = await remembering('Something unrelated', content, '天气晴朗')
  expect(await find(query)).toEqual([content])
})

test('a rare word outweighs a common one, and a whole identifier its parts', async () => {
  const { find } = await remembering('zebra', 'order order order', 'order one', 'order two', 'INV-7 paid', '7 INV')
  expect((await find('order zebra'))[0]).toBe('zebra')
  expect(await find('inv-7')).toEqual(['INV-7 paid', '7 INV'])
  expect(await find('?!')).toEqual([])
})

test('importance and recency decide between equal matches', async () => {
  const { find } = await remembering({ content: 'tea a', importance: 1 }, 'tea, a', { content: 'a tea', age: '1 year' })
  expect(await find('tea')).toEqual(['tea a', 'tea, a', 'a tea'])
})

test('a match brings its neighbours of the same source and audience', async () => {
  const { find } = await remembering(
    { content: 'Which port?', source: 'chat' },
    { content: 'Lunch', source: 'mail' },
    { content: 'Secret', source: 'chat', agent: 'bob' },
    { content: '5432', source: 'chat' },
  )
  expect(await find('port')).toEqual(['Which port?', '5432'])
})

test('a label that the query mentions lifts a memory', async () => {
  const { find } = await remembering('Billing: the export failed', 'Export: the billing failed')
  expect((await find('billing failures'))[0]).toBe('Billing: the export failed')
})

test('a conversation is not shown the same memory twice', async () => {
  const { tenant, client, find } = await remembering('tea', 'green tea')
  const { conversation_id } = (await client.post('/conversations', {})).body
  const next = () => find('tea', { conversation_id, limit: 1 })
  expect([await next(), await next(), await next()]).toEqual([['tea'], ['green tea'], []])
  const other = await bank.clientFor({ tenant, agent: 'bob' })
  expect((await other.post('/memories/search', { query: 'tea', conversation_id })).status).toBe(404)
})

test('a memory near in meaning is found beside the keyword matches', async () => {
  const { tenant } = await remembering('tea', 'oolong', 'bricks')
  const id = await bank.value(`select memory_id from acta.memories where tenant_id = $1 and content = 'oolong'`, [
    tenant,
  ])
  const caller = { tenant_id: tenant, agent_id: 'ann', scopes: ['execute'] }
  const find = async (query) =>
    (await rank(bank.database, caller, { query, limit: 10, nearest: [id] })).map(({ content }) => content)
  expect([await find('tea'), await find('drink')]).toEqual([['tea', 'oolong'], ['oolong']])
})

test('filters apply before the limit, and to neighbours', async () => {
  const loud = Array.from({ length: 70 }, (_, index) => ({ content: `tea tea ${index}`, source: 'chat' }))
  const { find } = await remembering(...loud, {
    content: 'tea among other words',
    source: 'chat',
    metadata: { a: 1, b: 2 },
  })
  expect(await find('tea', { filter: { a: 1 }, limit: 3 })).toEqual(['tea among other words'])
  expect(await find('tea', { kind: 'procedural' })).toEqual([])
  expect(await find('tea', { source: 'mail' })).toEqual([])
})

test('pruning leaves the best matches and their scores as they are', async () => {
  const { tenant, search } = await remembering()
  await bank.query(
    `insert into acta.memories (tenant_id, memory_id, agent_id, visibility, source, importance, content)
    select $1, gen_random_uuid(), 'ann', 'private', n / 20, n % 11 / 10.0, (
      select string_agg('w' || floor(200 ^ (get_byte(sha256((n * 100 + i)::text::bytea), 0) / 256.0)), ' ')
      from generate_series(0, 3 + n % 9) i)
    from generate_series(1, 1500) n`,
    [tenant],
  )
  for (const query of ['w1 w2 w9', 'w1 w12 w20 w30', 'w1 w2', 'w1 w3 w5 w8 w15 w40']) {
    // A filter turns pruning off, and every memory passes this one.
    const [pruned, whole] = [await search(query), await search(query, { filter: {} })]
    expect(pruned).toHaveLength(10)
    expect(pruned).toEqual(whole.map((hit) => ({ ...hit, score: expect.closeTo(hit.score, 9) })))
  }
})

test.each(['memory_terms', 'memory_totals'])(
  'in SQL, an agent reads only its audiences of %s, and writes none',
  async (table) => {
    await remembering({ content: 'tea', visibility: 'team' })
    const { tenant } = await remembering(
      'tea',
      { content: 'tea', agent: 'bob' },
      { content: 'tea', agent: 'bob', visibility: 'team' },
    )
    const run = (query) => bank.database.asAgent({ tenant_id: tenant, agent_id: 'ann', scopes: ['admin'] }, query)
    const name = sql.id('acta', table)
    expect(await run(sql`select tenant_id, audience from ${name} order by audience`)).toEqual([
      { tenant_id: tenant, audience: 'agent ann' },
      { tenant_id: tenant, audience: 'team' },
    ])
    for (const write of [
      sql`delete from ${name}`,
      sql`update ${name} set length = 0`,
      sql`insert into ${name} (length) values (1)`,
    ])
      await expect(run(write)).rejects.toThrow('permission denied')
  },
)

test('a second pass finds what shares words with the first hits', async () => {
  const { find } = await remembering('The outage was in Frankfurt', 'Frankfurt lost power', 'Lunch')
  expect(await find('outage')).toHaveLength(1)
  expect(await find('outage', { expand: true })).toEqual(['The outage was in Frankfurt', 'Frankfurt lost power'])
})

test('what the caller may not see changes neither results nor scores', async () => {
  const { tenant, store, search, find } = await remembering('red fox', 'blue whale swims')
  const before = await search('red blue')
  const project = randomUUID()
  await bank.query(`insert into acta.projects (tenant_id, project_id, name, created_by) values ($1, $2, 'p', 'bob')`, [
    tenant,
    project,
  ])
  await store({ content: 'red red wine', agent: 'bob' })
  await store({ content: 'red plan', agent: 'bob', visibility: 'project', project })
  await remembering({ content: 'red', visibility: 'team' })
  expect(await search('red blue')).toEqual(before)

  await bank.query(
    `insert into acta.project_members (tenant_id, project_id, agent_id, role) values ($1, $2, 'ann', 'readonly')`,
    [tenant, project],
  )
  expect(await find('red', { project_id: project })).toEqual(['red plan'])
  await bank.query('delete from acta.project_members where tenant_id = $1', [tenant])
  expect(await search('red blue')).toEqual(before)
})

test('the index follows edits, deletion and erasure', async () => {
  const { tenant, find } = await remembering('apple')
  const change = (set) => bank.query(`update acta.memories set ${set} where tenant_id = $1`, [tenant])
  await change(`content = 'pear'`)
  expect([await find('apple'), await find('pear')]).toEqual([[], ['pear']])
  await change('deleted_at = now()')
  expect(await find('pear')).toEqual([])
  await change(`deleted_at = null, visibility = 'team'`)
  expect(await find('pear')).toEqual(['pear'])
  await bank.query('delete from acta.memories where tenant_id = $1', [tenant])
  for (const table of ['memory_terms', 'memory_totals'])
    expect(await bank.query(`select from acta.${table} where tenant_id = $1`, [tenant])).toEqual([])
  expect(await bank.query(`select from acta.memory_term_lists where 'pear' = any (terms)`)).toEqual([])
})

test.each(['read committed', 'serializable'])('%s writers neither wait nor conflict', async (level) => {
  const { tenant, store, find } = await remembering('tea')
  const sessions = [await bank.session(), await bank.session()]
  for (const [index, session] of sessions.entries()) {
    await session.query(`begin isolation level ${level}`)
    await store(`tea ${index}`, session)
  }
  for (const session of sessions) await session.query('commit')
  expect(await find('tea')).toHaveLength(3)
  expect(await bank.value('select sum(memories)::integer from acta.memory_totals where tenant_id = $1', [tenant])).toBe(
    3,
  )
})

test('a search is audited without its text', async () => {
  const { tenant, find } = await remembering()
  await find('xylophone')
  const audits = () =>
    bank.query(`select e::text from acta.events e where tenant_id = $1 and operation = 'search_memories'`, [tenant])
  await eventually(audits).toHaveLength(1)
  expect(JSON.stringify(await audits())).not.toContain('xylophone')
})

test.each([
  { query: '' },
  { query: 'a\u0000' },
  { query: 'a'.repeat(8001) },
  { query: 'a', limit: 101 },
  { query: 'a', filter: { a: '\u0000' } },
])('bad input %# is refused', async (body) => {
  expect([400, 422]).toContain((await bank.post('/memories/search', body)).status)
})
