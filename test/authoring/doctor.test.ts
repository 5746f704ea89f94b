import pg from 'pg'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { deploy } from '../../src/actions/deploy/deploy.ts'
import { readConfig } from '../../src/cli/config.ts'
import { examine } from '../../src/cli/doctor/examine.ts'
import { openDatabase } from '../../src/db/database.ts'
import { startActa } from '../../src/testing/index.ts'
import { bankProject, eventually, openBank } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
})
afterAll(() => bank.close())

async function doctor({ env = {}, ...thresholds } = {}) {
  const config = readConfig({ DATABASE_URL: bank.url, ...env })
  const database = openDatabase({ url: config.DATABASE_URL })
  const findings = await examine(database, config, { slowMs: 60_000, snapshotSeconds: 86_400, ...thresholds })
  await database.close()
  return Object.fromEntries(findings.map((finding) => [finding.check, finding]))
}

const says = (status, text) => ({ status, message: expect.stringContaining(text) })

async function changed(change, undo, url = bank.url) {
  const client = new pg.Client(url)
  await client.connect()
  await client.query(change)
  try {
    return await doctor()
  } finally {
    await client.query(undo)
    await client.end()
  }
}

test('exits with 1 and the fix while no worker is alive, and with 0 after', async () => {
  const { code, lines } = await bank.acta('doctor')
  expect(code).toBe(1)
  expect(lines).toContain('fail  workers     No worker is alive. Fix: Start `acta worker`.')

  await bank.startWorker()
  const healthy = await bank.acta('doctor', '--json')
  const { passed, checks } = JSON.parse(healthy.lines[0])
  expect([healthy.code, passed]).toEqual([0, true])
  expect(checks.filter(({ status }) => status !== 'ok')).toMatchObject([says('warn', 'public.accounts')])
  expect((await bank.acta('doctor', '--strict')).code).toBe(1)
})

test('a wrong address fails the connection, or the listener', async () => {
  const missing = `${bank.url}_missing`
  expect(await doctor({ env: { DATABASE_URL: missing } })).toMatchObject({
    connection: says('fail', 'does not exist'),
    workers: { status: 'skip' },
  })
  expect((await doctor({ env: { DATABASE_DIRECT_URL: missing } })).listener).toMatchObject(says('fail', 'not exist'))
})

test('notices old migrations, privileged roles and pauses', async () => {
  const reverse = 'update acta.installation set schema_hash = reverse(schema_hash)'
  expect((await changed(reverse, reverse)).migrations).toMatchObject(says('fail', 'acta migrate'))

  const role = `${bank.name}_acta_action`
  const { roles } = await changed(
    `alter role ${role} bypassrls; grant select on acta.api_keys to ${role}`,
    `alter role ${role} nobypassrls; revoke select on acta.api_keys from ${role}`,
    bank.superuserUrl,
  )
  expect(roles).toMatchObject({ ...says('fail', "Acta's own tables"), fix: expect.stringContaining('nobypassrls') })

  const { pauses } = await changed(`insert into acta.pauses values ('withdraw')`, 'delete from acta.pauses')
  expect(pauses).toMatchObject(says('warn', 'withdraw'))
})

test("names a model's tasks that no worker takes, and not paused ones or those of an agent with no model", async () => {
  const admin = await bank.clientFor({ agent: 'boss', scopes: ['admin'] })
  await admin.request('PUT', '/agents/writer', { model: 'openai:small' })
  const create = async (assignee_id) => (await admin.post('/tasks', { goal: 'Write.', assignee_id })).body.task_id
  await Promise.all([create('writer'), create('boss')])
  await admin.post(`/tasks/${await create('writer')}/pause`)
  const makeDue = (when) => bank.query('update acta.tasks set due_at = now() + $1::interval', [when])

  await makeDue('-1 minute')
  expect((await doctor()).tasks).toMatchObject({
    status: 'warn',
    details: ['writer of acme: 1 task for openai:small.'],
    fix: expect.stringContaining('ACTA_OPENAI_API_KEY'),
  })
  await makeDue('1 day')
  expect((await doctor()).tasks.status).toBe('ok')
})

test('names the actions that a schema change broke, until a deploy mends them', async () => {
  const { actions } = await changed(
    'alter table accounts rename balance to b',
    'alter table accounts rename b to balance',
  )
  expect(actions).toMatchObject(says('fail', 'withdraw'))
  expect(actions.details).toContain('withdraw: column "balance" does not exist')

  expect((await changed('begin; lock table bookings', 'rollback')).actions).toMatchObject(says('warn', 'lock'))

  await bank.query(
    `revoke insert on bookings from ${bank.name}_acta_action; alter table accounts alter balance type bigint`,
  )
  const details = (await doctor()).actions.details.join('\n')
  expect(details).toContain('permission denied for table bookings')
  expect(details).toContain('no longer has a column "balance" of type numeric')
  await deploy(bank.database, bankProject)
  expect((await doctor()).actions.status).toBe('ok')
})

test('names the holder of an old snapshot', async () => {
  // A server of its own, since on a shared one another test's transaction may be older.
  const acta = await startActa(bankProject, { serverUrl: '' })
  onTestFinished(() => acta.close())
  const session = new pg.Client(acta.databaseUrl)
  await session.connect()
  onTestFinished(() => session.end())
  await session.query('begin isolation level repeatable read; select pg_current_xact_id()')
  const snapshots = async (snapshotSeconds) =>
    (await doctor({ env: { DATABASE_URL: acta.databaseUrl }, snapshotSeconds })).snapshots
  await eventually(() => snapshots(0)).toMatchObject({
    ...says('fail', `session ${session.processID} `),
    fix: expect.stringContaining(`pg_terminate_backend(${session.processID})`),
  })
  expect((await snapshots(300)).status).toBe('ok')
}, 180_000)

test('shows the plans of the slowest actions, and runs none of them', async () => {
  const account = await bank.account(10)
  await bank.run('withdraw', { account_id: account, amount: 1 })
  const lastId = () => bank.value('select last_value from ledger_id_seq')
  const before = await lastId()
  const { speed } = await doctor({ slowMs: 0 })
  expect(speed).toMatchObject(says('warn', 'withdraw'))
  expect(speed.details.join('\n')).toContain('Update on accounts')
  expect([await bank.balance(account), await lastId()]).toEqual([9, before])
})
