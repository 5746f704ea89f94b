import { sql } from 'kysely'
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest'
import { readConfig } from '../../src/cli/config.ts'
import { openDatabase } from '../../src/db/database.ts'
import { urlsOfHosts } from '../../src/db/primary.ts'
import { eventually, times } from '../support/bank.ts'
import { createTestDatabase } from '../support/database.ts'
import { runActa } from '../support/processes.ts'
import { startProxy } from '../support/proxy.ts'

let db, one, two, both, database
beforeAll(async () => {
  db = await createTestDatabase()
})
afterAll(() => db.drop())
beforeEach(async () => {
  ;[one, two] = await Promise.all([startProxy(db.url), startProxy(db.url)])
  both = one.url.replace(/@[^/]+/, `$&,${new URL(two.url).host}`)
})
afterEach(async () => {
  await Promise.all([one.close(), two.close(), database?.close()])
  database = undefined
})

const answers = (options) =>
  database.asEngine(sql`select`, options).then(
    () => true,
    () => false,
  )

test.each([
  ['postgres://u:a,b@one/db?options=x,y', ['postgres://u:a,b@one/db?options=x,y']],
  ['postgres://u@/db?host=/run/a,b', ['postgres://u@/db?host=/run/a,b']],
  ['postgres://one,two', ['postgres://one', 'postgres://two']],
  ['postgres://u:a,b@one:1,[::1]:2/db?x=a@b', ['postgres://u:a,b@one:1/db?x=a@b', 'postgres://u:a,b@[::1]:2/db?x=a@b']],
])('%s names its hosts', (url, urls) => {
  expect(urlsOfHosts(url)).toEqual(urls)
  expect(readConfig({ DATABASE_URL: url }).DATABASE_URL).toBe(url)
})

test('a command passes over a host that is down, and names each when all are', async () => {
  await one.close()
  expect((await runActa(['tenants', 'list'], { DATABASE_URL: both })).code).toBe(0)
  await two.close()
  const { code, lines } = await runActa(['tenants', 'list'], { DATABASE_URL: both })
  expect(code).toBe(1)
  expect(lines.join()).toMatch(/No host is a primary\.( 127\.0\.0\.1:\d+: connect ECONNREFUSED \S+){2}$/)
})

test('a pool moves to another host when its own is lost', async () => {
  database = openDatabase({ url: both })
  expect(await answers()).toBe(true)
  await one.close()
  await eventually(answers).toBe(true)
})

test('the server probes a silent client after ten seconds', async () => {
  database = openDatabase({ url: db.url })
  const setting = sql`select reset_val from pg_settings where name = 'tcp_keepalives_idle'`
  expect(await database.asEngine(setting)).toEqual([{ reset_val: '10' }])
})

test('once one connection is found silent, the idle ones are not tried in turn', async () => {
  database = openDatabase({ url: one.url })
  await times(4, () => answers())
  expect(one.links.size).toBe(4)
  for (const link of one.links) link.stall()
  expect(await answers({ timeoutMs: 1 })).toBe(false)
  expect(await answers()).toBe(true)
})
