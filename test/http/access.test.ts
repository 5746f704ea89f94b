import { afterAll, beforeAll, expect, test } from 'vitest'
import { revokeKey } from '../../src/identity/keys.ts'
import { openBank } from '../support/bank.ts'
import { createClient } from '../support/client.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
  await bank.startWorker()
})
afterAll(() => bank.close())

test('everything but health and the static pages needs a key', async () => {
  const status = async (path, method) => (await fetch(bank.api.url + path, { method })).status
  for (const path of ['/healthz', '/readyz', '/docs']) expect(await status(path)).toBe(200)
  const { paths } = (await bank.get('/openapi.json')).body
  const guarded = Object.entries({ ...paths, '/openapi.json': { get: {} } }).filter(([path]) => !path.endsWith('z'))
  expect(guarded.length).toBeGreaterThan(8)
  for (const [path, methods] of guarded) {
    for (const method of Object.keys(methods)) expect([path, await status(path, method)]).toEqual([path, 401])
  }
  const unknown = await createClient(bank.api.url, 'acta_unknown').get('/actions')
  expect([unknown.body.code, unknown.headers.get('www-authenticate')]).toEqual(['unauthorized', 'Bearer'])
})

test('an execute key sees only its own executions and the states that it moved', async () => {
  const [mine, theirs, reader] = await Promise.all([
    bank.clientFor({ agent: 'one' }),
    bank.clientFor({ agent: 'two' }),
    bank.clientFor({ agent: 'auditor', scopes: ['read'] }),
  ])
  const { execution_id } = await mine.run('count', { counter: 'seen' })
  for (const path of [`/executions/${execution_id}`, '/states/counter-seen', '/states/counter-seen/transitions']) {
    const answers = await Promise.all([mine, theirs, reader].map((client) => client.get(path)))
    expect(answers.map(({ status }) => status)).toEqual([200, 404, 200])
  }
  const lists = await Promise.all([mine, theirs, reader].map((client) => client.get('/executions?caller_id=one')))
  expect(lists.map(({ body }) => body.items.length)).toEqual([1, 0, 1])
  for (const verb of ['validate', 'execute']) expect((await reader.post(`/actions/echo/${verb}`, {})).status).toBe(403)
})

test('a key limited to some actions can call and see no others', async () => {
  const client = await bank.clientFor({ agent: 'narrow', actions: ['echo'], claims: { desk: 'north' } })
  expect((await client.run('echo', {})).output.desk).toBe('north')
  expect((await client.get('/actions')).body.items.map(({ name }) => name)).toEqual(['echo'])
  expect((await client.get('/openapi.json')).text).not.toMatch(/withdraw(?!n)/)
  const refused = [
    client.execute('withdraw', {}),
    client.post('/actions/withdraw/validate', {}),
    client.get('/actions/withdraw'),
  ]
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([403, 403, 403])
})

test('a revoked key stops working within a second', async () => {
  const client = await bank.clientFor({ agent: 'leaver' })
  expect((await client.get('/actions')).status).toBe(200)
  await revokeKey(bank.database, client.key)
  await new Promise((resolve) => setTimeout(resolve, 1000))
  expect((await client.get('/actions')).status).toBe(401)
})
