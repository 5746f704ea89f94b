import { createServer } from 'node:net'
import pg from 'pg'
import { afterEach, beforeEach, describe, expect, test } from 'vitest'
import { roleNames } from '../../src/db/roles.ts'
import { readSchemaFiles } from '../../src/db/sql-files.ts'
import { eventually, times } from '../support/bank.ts'
import { createTestDatabase } from '../support/database.ts'
import { runActa, spawnActa } from '../support/processes.ts'

let db
let env
beforeEach(async () => {
  db = await createTestDatabase({ migrated: false })
  env = { DATABASE_URL: db.url }
})
afterEach(() => db.drop())

test('ten processes migrate an empty database at once, one is killed, and each migration applies once', async () => {
  // Holding the schema's name stops the first migrator in mid-transaction, until it has been killed.
  const rival = new pg.Client(db.url)
  await rival.connect()
  await rival.query('begin; create schema acta')
  const waiting = async () =>
    (await db.query("select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"))
      .length
  const doomed = spawnActa(['migrate'], env)
  await eventually(waiting).toBe(1)
  const others = times(9, () => runActa(['migrate'], env))
  await eventually(waiting, 40_000).toBe(10)
  await doomed.stop('SIGKILL')
  await rival.end()

  const results = await others
  expect(results.map(({ code }) => code)).toEqual(await times(9, () => 0))
  const applied = results.flatMap(({ lines }) => lines).filter((line) => line.startsWith('Applied'))
  expect(applied).toEqual(readSchemaFiles().migrations.map(({ name }) => `Applied ${name}`))
})

test("the tables of an owner named acta do not land in Acta's schema", async ({ skip }) => {
  skip((await db.query("select from pg_roles where rolname = 'acta'")).length > 0, 'this server has such a role')
  const admin = new pg.Client(db.superuserUrl)
  await admin.connect()
  // Roles belong to the whole server, so this one lasts only as long as the test.
  await admin.query(`create role acta login createrole password 'secret' in role ${db.name}`)
  const url = Object.assign(new URL(db.url), { username: 'acta', password: 'secret' }).href
  try {
    expect((await runActa(['migrate'], { DATABASE_URL: url })).code).toBe(0)
    const owner = new pg.Client(url)
    await owner.connect()
    const { rows } = await owner.query('select current_schema()').finally(() => owner.end())
    expect(rows).toEqual([{ current_schema: 'public' }])
  } finally {
    const roles = Object.values(roleNames(db.name)).join(', ')
    await admin.query(`drop owned by acta cascade; drop owned by ${roles} cascade; drop role ${roles}; drop role acta`)
    await admin.end()
  }
})

describe('a wrong setting gives one line that names it and the cause, without the password', () => {
  const changed = (part, value) => Object.assign(new URL(db.url), { [part]: value }).href

  async function unusedPort() {
    const server = createServer()
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
    const { port } = server.address()
    await new Promise((resolve) => server.close(resolve))
    return port
  }

  test.each([
    ['database', () => changed('pathname', 'mistyped'), /DATABASE_URL.*"mistyped" does not exist/],
    ['user', () => changed('username', 'mistyped'), /DATABASE_URL.*"mistyped"/],
    ['address', async () => `postgres://a:hunter2@127.0.0.1:${await unusedPort()}/b`, /DATABASE_URL.*ECONNREFUSED/],
    ['socket', () => 'postgres://a:hunter2@/b?host=/no/such/folder', /DATABASE_URL.*ENOENT/],
    ['form', () => 'postgres://a:hunter2#@host/b', /^DATABASE_URL must look like/],
    ['nothing', () => '', /^DATABASE_URL is not set/],
  ])('%s', async (_, url, expected) => {
    for (const command of ['api', 'worker', 'migrate']) {
      const { code, lines } = await runActa([command], { DATABASE_URL: await url() })
      expect([code, lines]).toEqual([1, [expect.stringMatching(expected)]])
      expect(lines[0]).not.toMatch(new RegExp(`hunter2|${new URL(db.url).password}`))
    }
  })

  test('password', async ({ skip }) => {
    const { code, lines } = await runActa(['migrate'], { DATABASE_URL: changed('password', 'hunter2') })
    skip(code === 0, 'this server asks for no password')
    expect(lines).toEqual([
      expect.stringMatching(/^Cannot connect with DATABASE_URL: password authentication failed for user "\w+"$/),
    ])
  })

  test('port', async () => {
    expect(await runActa(['api'], { ...env, PORT: 'eighty' })).toEqual({
      code: 1,
      lines: ['PORT must be a whole number from 0 to 65535.'],
    })
  })

  test('a database that is not migrated', async () => {
    expect(await runActa(['worker'], env)).toEqual({ code: 1, lines: [expect.stringContaining('Run `acta migrate`')] })
  })
})

test('tenants and keys are managed from the command line, and only a hash of a key is stored', async () => {
  const json = async (...args) => JSON.parse((await runActa([...args, '--json'], env)).lines[0])
  await runActa(['migrate'], env)
  const keyArgs = ['keys', 'create', '--tenant', 'acme', '--agent', 'bot']
  expect((await runActa(keyArgs, env)).lines).toEqual([expect.stringContaining('no tenant "acme"')])
  await runActa(['tenants', 'create', 'acme'], env)
  const { key, key_id } = await json(
    ...keyArgs,
    '--scope',
    'read',
    '--scope',
    'execute',
    '--action',
    'a',
    '--claim',
    'k=v=w',
  )
  expect(JSON.stringify(await db.query('select api_keys::text from acta.api_keys'))).not.toContain(key.slice(5))
  await runActa(['keys', 'revoke', key_id], env)
  expect((await json('keys', 'list')).items).toMatchObject([
    {
      key_id,
      agent_id: 'bot',
      scopes: ['read', 'execute'],
      actions: ['a'],
      claims: { k: 'v=w' },
      revoked_at: expect.any(String),
    },
  ])
})
