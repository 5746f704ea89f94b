import { afterAll, beforeAll, expect, test } from 'vitest'
import { openStorage } from '../../src/blobs/storage.ts'
import { archive } from '../../src/record/retention/archive.ts'
import { runPass } from '../../src/record/retention/pass.ts'
import { placeAfter } from '../../src/record/retention/place.ts'
import { endRetention, listRetention, minutesIn, setRetention } from '../../src/record/retention/policy.ts'
import { takeTurn } from '../../src/record/retention/turn.ts'
import { eventually, openBank, times } from '../support/bank.ts'
import { addOldExecutions, archivedLines, download } from './support.ts'

let bank
let storage
beforeAll(async () => {
  bank = await openBank()
  storage = await openStorage(bank.database)
})
afterAll(() => bank.close())

const logged = (tenant) => bank.value('select count(*)::integer from acta.execution_log where tenant_id = $1', [tenant])
const archived = async (tenant) => (await archivedLines(storage, tenant)).map((line) => JSON.parse(line).input.n)
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1)
const retention = (...args) => bank.acta('retention', ...args)
async function fill(tenant, count) {
  await bank.clientFor({ tenant })
  await addOldExecutions(bank, tenant, count)
}

test('the commands, from off to a discarded archive', async () => {
  const acme = ['--tenant', 'acme']
  await Promise.all([fill('acme', 3), fill('globex', 3)])
  await bank.query(`update acta.execution_log set finished_at = now() - interval '29 days' where input ->> 'n' = '2'`)
  expect(await retention('run', ...acme)).toMatchObject({
    code: 1,
    lines: [expect.stringContaining('Retention is off')],
  })
  expect((await retention('set', ...acme, '--days', '0')).lines).toEqual([
    '--days must be a whole number from 1 to 36500.',
  ])
  for (const ages of [[], ['--days', '1', '--hours', '1']]) {
    expect((await retention('set', ...acme, ...ages)).lines).toEqual(['Give one of --days, --hours and --minutes.'])
  }
  await retention('set', '--tenant', 'globex', '--minutes', '90')
  await runPass(storage, 'globex')
  const [{ days, last_pass, next_pass }] = await listRetention(bank.database)
  expect([days * 24, next_pass - last_pass]).toEqual([1.5, 9 * 60_000])
  expect((await retention('list')).lines[1]).toMatch(/^globex +90 minutes /)
  await retention('off', '--tenant', 'globex')
  await fill('globex', 3)
  await retention('set', ...acme, '--days', '30')
  expect((await retention('list')).lines[1]).toMatch(/^acme +30 days /)
  expect((await retention('run', ...acme, '--json')).lines).toEqual([
    '{"items":[{"executions":2,"events":0,"messages":0}]}',
  ])
  expect([await logged('acme'), await logged('globex')]).toEqual([1, 3])

  const [{ blob_id }] = JSON.parse((await retention('archives', ...acme, '--json')).lines[0]).items
  const { lines } = await retention('fetch', ...acme, blob_id)
  expect(lines.map((line) => JSON.parse(line).input)).toEqual([{ n: 1 }, { n: 3 }])
  await retention('discard', ...acme, blob_id)
  await retention('off', ...acme)
  expect([await archived('acme'), (await retention('list')).lines]).toEqual([[], ['None.']])
})

test('only an admin key reads an archive, and no key deletes one', async () => {
  await fill('guarded', 1)
  await setRetention(bank.database, 'guarded', 30 * minutesIn.days)
  await runPass(storage, 'guarded')
  const admin = await bank.clientFor({ tenant: 'guarded', scopes: ['admin'] })
  const other = await bank.clientFor({ tenant: 'guarded', scopes: ['execute', 'read', 'approve'] })
  const [{ blob_id }] = (await admin.get('/blobs?kind=archive')).body.items
  const tryAll = async (client) => [
    (await client.get('/blobs')).body.items,
    (await client.get('/blobs?kind=archive')).status,
    (await download(client, blob_id)).status,
    (await client.request('DELETE', `/blobs/${blob_id}`)).status,
  ]
  expect([await tryAll(other), await tryAll(admin)]).toEqual([
    [[], 403, 404, 404],
    [[], 200, 200, 403],
  ])
})

/** A store that runs `after` once it has written the bytes. */
function storageThat(after) {
  const [store] = storage.stores
  return {
    ...storage,
    stores: [
      {
        name: store.name,
        write: (key, bytes) => store.write(key, bytes).then(after),
        remove: (key) => store.remove(key),
      },
    ],
  }
}

test('if the store fails, nothing is deleted, and the list says why', async () => {
  await fill('full', 5)
  await setRetention(bank.database, 'full', 30 * minutesIn.days)
  await expect(
    runPass(
      storageThat(() => Promise.reject(new Error('No space.'))),
      'full',
    ),
  ).rejects.toThrow('No space.')
  expect([await logged('full'), await archived('full')]).toEqual([5, []])
  expect(await listRetention(bank.database)).toContainEqual(expect.objectContaining({ error: 'No space.' }))
  await runPass(storage, 'full')
  expect([await logged('full'), await archived('full')]).toEqual([0, upTo(5)])
})

test('more days, or none, also save what is archived already', async () => {
  await fill('saved', 5)
  await setRetention(bank.database, 'saved', 30 * minutesIn.days)
  await runPass(
    storageThat(() => setRetention(bank.database, 'saved', 60 * minutesIn.days)),
    'saved',
  )
  await setRetention(bank.database, 'saved', 30 * minutesIn.days)
  await expect(
    runPass(
      storageThat(() => endRetention(bank.database, 'saved')),
      'saved',
    ),
  ).rejects.toThrow('turned off')
  expect(await logged('saved')).toBe(5)
})

test('a process that dies just after an archive, or loses its turn before it, archives nothing twice', async () => {
  await fill('once', 5)
  await setRetention(bank.database, 'once', 30 * minutesIn.days)
  const endLease = () => bank.query(`update acta.retention set lease = null where tenant_id = 'once'`)
  await expect(runPass(storageThat(endLease), 'once')).rejects.toThrow('taken this pass over')
  expect(await archived('once')).toEqual([])

  await archive(storage, await takeTurn(bank.database, 'once'), placeAfter('message'))
  await endLease()
  await runPass(storage, 'once')
  expect([await logged('once'), await archived('once')]).toEqual([0, upTo(5)])
})

test('records too large for one read are all archived', async () => {
  await fill('large', 5)
  await bank.query(`update acta.execution_log set output = to_jsonb(repeat('x', 3000000)) where tenant_id = 'large'`)
  await setRetention(bank.database, 'large', 30 * minutesIn.days)
  await runPass(storage, 'large')
  expect([await logged('large'), await archived('large')]).toEqual([0, upTo(5)])
})

test('workers killed while archiving and while deleting leave each record archived once', async () => {
  await fill('crash', 3000)
  await setRetention(bank.database, 'crash', 30 * minutesIn.days)
  const gate = await bank.session()
  const waiting = `select count(*)::integer from pg_stat_activity
    where datname = current_database() and wait_event_type = 'Lock' and query like $1`
  for (const [lock, statement] of [
    ['lock acta.blob_chunks in share mode', 'insert into acta.blob_chunks%'],
    [
      `select from acta.execution_log where tenant_id = 'crash' and input ->> 'n' = '2000' for update`,
      '%delete_archived%',
    ],
  ]) {
    await gate.query(`begin; ${lock}`)
    const worker = await bank.startWorker()
    await eventually(() => bank.value(waiting, [statement]), 50_000).toBe(1)
    await worker.stop('SIGKILL')
    await gate.query('commit')
    expect(await logged('crash')).toBeGreaterThanOrEqual(3000 - (await archived('crash')).length)
    await bank.query(`update acta.retention set leased_until = now(), due_at = now() where tenant_id = 'crash'`)
  }
  await times(2, () => bank.startWorker())
  await eventually(() => logged('crash'), 50_000).toBe(0)
  expect(await archived('crash')).toEqual(upTo(3000))
  expect(await bank.query(`select from acta.idempotency_keys where tenant_id = 'crash'`)).toEqual([])
}, 180_000)
