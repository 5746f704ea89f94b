import { afterAll, beforeAll, expect, test } from 'vitest'
import { openBank } from '../support/bank.ts'

let bank: Awaited<ReturnType<typeof openBank>>
let reader: Awaited<ReturnType<typeof bank.clientFor>>
let caller: typeof reader

beforeAll(async () => {
  bank = await openBank()
  await bank.startWorker()
  reader = await bank.clientFor({ agent: 'auditor', scopes: ['read'] })
  caller = await bank.clientFor({ scopes: ['execute'], actions: ['close'] })
})
afterAll(() => bank.close())

test('a read key browses every action, and may call none', async () => {
  expect((await reader.get('/actions')).body.items).toEqual([])
  expect((await reader.get('/actions?show=all')).body.items.length).toBeGreaterThan(5)
  expect((await caller.get('/actions?show=all')).body.items.map(({ name }) => name)).toEqual(['close'])
  expect((await caller.get('/actions/echo')).status).toBe(403)
  expect((await reader.get('/actions/close')).body).toMatchObject({
    callable: false,
    approval: false,
    rollback: false,
    state: { key: 'counter-{input.counter}', moves: [{ from: 'open', to: 'closed' }] },
  })
})

test('versions and their SQL need the read scope', async () => {
  expect((await reader.get('/actions/close/versions')).body).toMatchObject({
    items: [{ version: 1 }],
    next_cursor: null,
  })
  expect((await reader.get('/actions/close/versions/1')).body.sql).toMatch(/^\s*declare/)
  expect((await reader.get('/actions/close/versions/2')).status).toBe(404)
  expect((await caller.get('/actions/close/versions/1')).status).toBe(403)
})

test('a machine joins the actions that share a pattern of key', async () => {
  const movesFor = async (client) =>
    (await client.get('/state-machines')).body.items.find(({ pattern }) => pattern === 'counter-{…}').moves
  expect(await movesFor(reader)).toContainEqual({ action: 'open-by-output', rollback: false, from: null, to: 'open' })
  expect(await movesFor(caller)).toEqual([{ action: 'close', rollback: false, from: 'open', to: 'closed' }])
})

test("states are listed by prefix, in pages, within the key's tenant", async () => {
  for (const counter of ['a%1', 'a%2', 'ab']) await bank.run('open-by-output', { counter })
  await bank.run('close', { counter: 'a%2' })
  const path = '/states?prefix=counter-a%25&limit=1'
  const first = (await reader.get(path)).body
  expect(first.items).toMatchObject([{ state_key: 'counter-a%1', step: 'open', version: 1 }])
  expect((await reader.get(`${path}&cursor=${encodeURIComponent(first.next_cursor)}`)).body).toMatchObject({
    items: [{ state_key: 'counter-a%2', step: 'closed', version: 2 }],
    next_cursor: null,
  })
  const stranger = await bank.clientFor({ tenant: 'other', scopes: ['read'] })
  expect((await stranger.get('/states')).body.items).toEqual([])
  expect((await caller.get('/states')).status).toBe(403)
})
