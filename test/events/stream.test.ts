import { once } from 'node:events'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { SharedPool } from '../../src/db/shared-pool.ts'
import { advanceFeed } from '../../src/events/feed.ts'
import { revokeKey } from '../../src/identity/keys.ts'
import { StreamHub } from '../../src/record/stream/hub.ts'
import { eventually, times } from '../support/bank.ts'
import { createClient } from '../support/client.ts'
import { follow, openProject } from './support.ts'

let bank
beforeAll(async () => {
  bank = await openProject()
  await times(2, () => bank.startWorker())
})
afterAll(() => bank.close())

const adminOf = (tenant) => bank.clientFor({ tenant, scopes: ['admin'] })
const idOf = ({ event_id, execution_id }) => event_id ?? execution_id
const count = (length) => Array.from({ length }, (_, index) => index + 1)

test('a reader that keeps reconnecting, to two processes, under 64 writers misses nothing', {
  timeout: 240_000,
}, async () => {
  const first = await adminOf('busy')
  const clients = [first, createClient((await bank.startApi()).url, first.key)]
  const each = 24
  const writing = times(64, async (writer) => {
    const client = clients[writer % 2]
    const ids = []
    for (let n = 0; n < each; n++) {
      const kind = (writer + n) % 4
      if (kind === 0) ids.push(await client.submit('note', { ok: n % 5 > 0 }))
      else if (kind === 1) ids.push(idOf(await client.run(n % 3 ? 'note' : 'look', {})))
      else ids.push(idOf((await client.post('/events', { step: n })).body))
    }
    return ids
  })
  const seen = []
  let connections = 0
  while (seen.length < 64 * each) {
    const most = Math.min(1 + ((connections * 17) % 60), 64 * each - seen.length)
    const stream = await follow(clients[connections++ % 2], { after: seen.at(-1)?.id ?? 0, most })
    expect(stream.status).toBe(200)
    await stream.ended
    seen.push(...stream.items)
  }
  expect(connections).toBeGreaterThan(40)
  expect(seen.map(({ id }) => id)).toEqual(count(64 * each))
  expect(seen.map(idOf).sort()).toEqual((await writing).flat().sort())
})

test('an event that commits after a later one is still sent, and one that rolls back leaves no gap', async () => {
  const client = await adminOf('late')
  const [slow, undone] = await times(2, () => bank.session())
  for (const session of [undone, slow]) {
    await session.query(
      `begin; select acta.append_events('[{"tenant_id":"late","type":"decision","agent_id":"a","step":1}]')`,
    )
  }
  await client.post('/events', { step: 2 })
  const before = await follow(client, { after: 0, most: 1 })
  await before.ended
  await undone.query('rollback')
  await slow.query('commit')
  const after = await follow(client, { after: 1, most: 1 })
  await after.ended
  expect([...before.items, ...after.items]).toMatchObject([
    { id: 1, step: 2 },
    { id: 2, step: 1 },
  ])
})

test('racing callers number a backlog with no gap or repeat', async () => {
  await bank.query(`
    insert into acta.feed_inbox (kind, tenant_ids, ids)
    select 'event', array['t0', 't' || n % 3], array[gen_random_uuid(), gen_random_uuid()] from generate_series(1, 4500) n`)
  await times(6, async () => {
    while (await advanceFeed(bank.database));
  })
  await advanceFeed(bank.database)
  expect(
    await bank.query(`
      select tenant_id, max(position)::integer as head, bool_and(position = total) as is_dense from (
        select *, sum(cardinality(ids)) over (partition by tenant_id order by entry) as total from acta.feed) feed
      where tenant_id ~ '^t\\d' group by 1 order by 1`),
  ).toEqual([6000, 1500, 1500].map((head, n) => ({ tenant_id: `t${n}`, head, is_dense: true })))
})

test('a stream begins now, and holds only what its key may see and its filter admits', async () => {
  const keyOf = (agent, scopes, actions) => bank.clientFor({ tenant: 'shop', agent, scopes, actions })
  const [admin, bot, approver] = [
    await adminOf('shop'),
    await keyOf('bot'),
    await keyOf('boss', ['approve'], ['enrol-guarded']),
  ]
  await admin.post('/events', { reasoning: 'Before.' })
  const streams = await Promise.all([
    follow(admin, { most: 7 }),
    follow(bot, { most: 3 }),
    follow(approver, { most: 1 }),
    follow(admin, { query: '?type=outcome,decision&action=enrol,look', most: 1 }),
  ])
  await bank.run('note', {})
  await admin.run('note', {})
  await admin.post('/events', { type: 'message', role: 'user', content: 'Line one.\n\nid: 99\n' })
  await admin.submit('guarded', {})
  await bot.post('/events', { tool: 'search' })
  await bot.submit('enrol-guarded', { name: 'Bo', ssn: '078-05-1120' })
  await bot.run('enrol', { name: 'Ada', ssn: '078-05-1120' })
  await admin.run('look', {})
  await Promise.all(streams.map(({ ended }) => ended))
  expect(streams.map(({ items }) => items.map(({ id, event }) => `${id} ${event}`).join())).toEqual([
    '2 outcome,3 message,4 approval_request,5 decision,6 approval_request,7 outcome,8 outcome',
    '5 decision,6 approval_request,7 outcome',
    '6 approval_request',
    '7 outcome',
  ])
  expect(streams[0].text).toMatch(/^retry: 1000\nid: 1\n\n/)
  expect(streams[0].text).not.toMatch(/078-05|pin-secret/)
})

test('an id that the feed does not hold answers 410, and a malformed one 422', async () => {
  const client = await adminOf('old')
  for (const step of [1, 2, 3]) await client.post('/events', { step })
  expect((await follow(client, { after: 4 })).problem.code).toBe('cursor_expired')
  expect((await follow(client, { after: 'x' })).status).toBe(422)
  expect((await follow(client, { query: '?type=outcomes' })).status).toBe(422)
  await bank.query(`delete from acta.feed where tenant_id = 'old' and position < 3`)
  expect((await follow(client, { after: 1 })).status).toBe(410)
  const kept = await follow(client, { after: 2, most: 1 })
  await kept.ended
  expect(kept.items).toMatchObject([{ step: 3 }])
  await bank.query(`delete from acta.feed where tenant_id = 'old'`)
  expect((await follow(client, { after: 2 })).status).toBe(410)
})

test('a stream ends when its key is revoked, and when the server stops', async () => {
  const api = await bank.startApi()
  const [revoked, kept] = [await adminOf('ending'), await adminOf('ending')]
  const [first, second] = await Promise.all([revoked, kept].map(({ key }) => follow({ url: api.url, key })))
  await revokeKey(bank.database, revoked.key)
  await first.ended
  await kept.post('/events', { step: 1 })
  await eventually(() => second.items).toHaveLength(1)
  expect(await api.stop()).toBe(0)
  await second.ended
  expect(first.items).toEqual([])
})

/** A hub in this process, so that its reads can be counted. */
async function openHub(tenant, limits = {}) {
  const client = await adminOf(tenant)
  const key_id = await bank.value('select key_id from acta.api_keys where tenant_id = $1', [tenant])
  const pool = new SharedPool(bank.database, 4)
  const reads = { count: 0, use: (...args) => ++reads.count && pool.use(...args) }
  const hub = new StreamHub({
    database: bank.database,
    reads,
    listener: { on() {} },
    faults: { report: console.error },
    limits: { perTenant: 1000, inAll: 1000, heartbeatMs: 60_000, ...limits },
  })
  hub.start()
  onTestFinished(() => hub.stop())
  return { client, reads, open: () => hub.open({ tenant_id: tenant, key_id, scopes: ['read'] }, {}, undefined) }
}

function collect(stream) {
  const got = { text: '', ids: () => [...got.text.matchAll(/^id: (\d+)\nevent/gm)].map(([, id]) => Number(id)) }
  stream.on('data', (chunk) => {
    got.text += chunk
  })
  return got
}

test('1,000 streams share one read, and one more is refused until another closes', async () => {
  const { client, reads, open } = await openHub('crowd')
  const streams = await times(1000, open)
  const readers = streams.map(collect)
  await expect(open()).rejects.toMatchObject({ code: 'too_many_streams' })
  await client.post('/events', { step: 1 })
  await eventually(() => readers.filter((reader) => reader.ids().length === 1).length).toBe(1000)
  expect(reads.count).toBe(1)
  await once(streams[0].destroy(), 'close')
  await open()
})

test('a stalled reader holds one page, delays no other, and catches up', async () => {
  const { client, open } = await openHub('stalled')
  const [stalled, quick] = [await open(), collect(await open())]
  stalled.read(0)
  const items = count(30).map(() => ({ reasoning: 'x'.repeat(100_000) }))
  await client.post('/events/batch', { items })
  await eventually(quick.ids).toEqual(count(30))
  await eventually(() => stalled.readableLength).toBeGreaterThan(100_000)
  expect(stalled.readableLength).toBeLessThan(400_000)
  await eventually(collect(stalled).ids).toEqual(count(30))
})

test('a quiet stream gets heartbeats', async () => {
  const reader = collect(await (await openHub('quiet', { heartbeatMs: 20 })).open())
  await eventually(() => reader.text).toContain(':\n\n:\n\n')
})
