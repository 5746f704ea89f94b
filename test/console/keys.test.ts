import { afterAll, beforeAll, expect, test } from 'vitest'
import { createClient, unwrap } from '../../src/client/index.ts'
import { createKey } from '../../src/identity/keys.ts'
import { createTenant } from '../../src/identity/tenants.ts'
import { eventually, openBank } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
})
afterAll(() => bank.close())

const httpOf = (key) => createClient({ url: bank.api.url, key }).http
const statusOf = async (call) => (await call).response.status
const revoke = (http, key_id) => http.DELETE('/keys/{key_id}', { params: { path: { key_id } } })

async function keyIn(tenant, options = {}) {
  await createTenant(bank.database, tenant)
  const { key, key_id } = await createKey(bank.database, { tenant, agent: 'boss', scopes: ['admin'], ...options })
  return { ...httpOf(key), key_id }
}

test('a key is shown once, works until it is revoked, and leaves audits without its secret', async () => {
  const admin = await keyIn('one')
  const { key, ...made } = unwrap(await admin.POST('/keys', { body: { agent_id: 'new' } }))
  expect(unwrap(await httpOf(key).GET('/me'))).toMatchObject({ tenant_id: 'one', agent_id: 'new', scopes: ['execute'] })
  const page = async (cursor) => unwrap(await admin.GET('/keys', { params: { query: { limit: 1, cursor } } }))
  expect(await page(undefined)).toEqual({ items: [made], next_cursor: made.key_id })
  expect(await page(made.key_id)).toMatchObject({ items: [{ key_id: admin.key_id }], next_cursor: null })

  unwrap(await revoke(admin, made.key_id))
  await eventually(() => statusOf(httpOf(key).GET('/me'))).toBe(401)
  const audits = unwrap(await admin.GET('/events')).items
  expect(audits.map(({ operation, data }) => [operation, data.key_id]).sort()).toEqual([
    ['create_key', made.key_id],
    ['revoke_key', made.key_id],
  ])
  expect(JSON.stringify(audits)).not.toContain(key)
})

test("only an admin manages keys, and only its own tenant's", async () => {
  const [admin, other] = [await keyIn('two'), await keyIn('three', { scopes: ['execute', 'read', 'approve'] })]
  expect(await statusOf(other.GET('/keys'))).toBe(403)
  expect(await statusOf(other.POST('/keys', { body: { agent_id: 'boss' } }))).toBe(403)
  expect(await statusOf(revoke(other, other.key_id))).toBe(403)
  expect(await statusOf(revoke(admin, other.key_id))).toBe(404)
  expect(unwrap(await admin.GET('/keys')).items).toMatchObject([{ key_id: admin.key_id }])
})

test("a new key keeps its maker's limits, and a revoked key makes none", async () => {
  const limits = { actions: ['transfer'], claims: { region: 'eu' } }
  const admin = await keyIn('four', limits)
  const make = (body) => admin.POST('/keys', { body: { agent_id: 'new', ...body } })
  expect(unwrap(await make({}))).toMatchObject(limits)
  expect(await statusOf(make({ actions: ['other'] }))).toBe(403)
  expect(await statusOf(make({ claims: { region: 'us' } }))).toBe(403)
  unwrap(await revoke(admin, admin.key_id))
  expect(await statusOf(make({}))).toBe(401)
})
