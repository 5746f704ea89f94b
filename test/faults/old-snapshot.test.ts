import { once } from 'node:events'
import pg from 'pg'
import { afterEach, beforeEach, expect, test } from 'vitest'
import { openDatabase } from '../../src/db/database.ts'
import { findOldestSnapshot } from '../../src/db/diagnostics.ts'
import { eventually } from '../support/bank.ts'
import { copyExecution, openBankOnOwnServer, pagesPerClaim, withHealthPort } from './support.ts'

// On a shared server, other tests' transactions would hold back vacuum too.
let bank
beforeEach(async () => {
  bank = await openBankOnOwnServer({ max_prepared_transactions: 2 })
})
afterEach(() => bank.close())

const scrape = async (worker) => (await fetch(`${worker.url}/metrics`)).text()
const sample = (text, name) => Number(text.match(new RegExp(`^${name}\\S* (\\S+)$`, 'm'))[1])

async function holdSnapshot() {
  const session = await bank.session()
  await session.query("set application_name = 'nightly-report'; begin isolation level repeatable read; select 1")
  return session
}

async function drain(count) {
  await copyExecution(bank, await bank.submit('echo', {}), count)
  const began = performance.now()
  const worker = await bank.startWorker()
  await expect
    .poll(() => bank.value('select exists (select from acta.execution_queue)'), { timeout: 240_000, interval: 250 })
    .toBe(false)
  const perSecond = Math.round((count / (performance.now() - began)) * 1000)
  await worker.stop()
  return { perSecond, pages: await pagesPerClaim(bank) }
}

test('an old snapshot under load is named by a metric, and claims recover when it ends', async () => {
  const before = await drain(50_000)
  const session = await holdSnapshot()
  const during = [await drain(50_000), await drain(50_000), await drain(50_000)]
  const worker = await bank.startWorker(withHealthPort)
  const labels = `kind="session",pid="${session.processID}",name="",application="nightly-report",username="postgres"`
  await eventually(() => scrape(worker)).toContain(`acta_oldest_snapshot_age_seconds{${labels}}`)
  expect(sample(await scrape(worker), 'acta_oldest_snapshot_age_transactions')).toBeGreaterThan(100)

  await session.query('commit')
  expect(await scrape(worker)).not.toContain('nightly-report')
  await worker.stop()
  const after = await drain(50_000)
  console.table([before, ...during, after])
  expect(after.pages).toBeLessThan(before.pages * 3)
}, 900_000)

test('a prepared transaction is named, and not the sessions whose snapshots reach back to it', async () => {
  const session = await bank.session()
  await session.query("begin; insert into parents values (1); prepare transaction 'forgotten'")
  await holdSnapshot()
  expect(await findOldestSnapshot(bank.database)).toMatchObject({
    kind: 'prepared_transaction',
    name: 'forgotten',
    age_seconds: expect.any(Number),
  })
})

test('in another database a write is named, and a mere snapshot is not', async () => {
  await bank.query('create database other')
  const other = openDatabase({ url: `${bank.url.replace(/postgres$/, 'other')}?application_name=elsewhere` })
  const holder = async () => (await findOldestSnapshot(bank.database))?.application
  await other.kysely
    .transaction()
    .setIsolationLevel('repeatable read')
    .execute(async (trx) => {
      await trx.selectNoFrom([]).execute()
      expect(await holder()).not.toBe('elsewhere')
      await trx.schema.createTable('written').execute()
      await eventually(holder).toBe('elsewhere')
    })
  await other.close()
})

/** Does what a standby with hot_standby_feedback does: tells its slot which transactions it still needs. */
async function sendFeedbackAndLeave(slot) {
  const [{ lsn, xid }] = await bank.query('select pg_current_wal_flush_lsn() as lsn, pg_current_xact_id() as xid')
  const standby = new pg.Client({ connectionString: bank.url, replication: 'true' }).on('error', () => {})
  await standby.connect()
  standby.query(`START_REPLICATION SLOT ${slot} PHYSICAL ${lsn}`).catch(() => {})
  await once(standby.connection, 'replicationStart')
  const feedback = Buffer.alloc(25)
  feedback.write('h')
  feedback.writeUInt32BE(Number(xid), 9)
  standby.connection.sendCopyFromChunk(feedback)
  await eventually(() => bank.value('select xmin::text from pg_replication_slots')).toBe(xid)
  await standby.end()
}

test('the slot of a standby that is gone is named, with the time for which it has been watched', async () => {
  const worker = await bank.startWorker(withHealthPort)
  await bank.query("select pg_create_physical_replication_slot('lost_standby', true)")
  await sendFeedbackAndLeave('lost_standby')
  await bank.account()
  await eventually(() => scrape(worker)).toContain('{kind="replication_slot",pid="",name="lost_standby"')
})

test("another user's session is named too, though PostgreSQL hides when it began", async () => {
  await bank.query('create role ordinary; alter function acta.vacuum_holders owner to ordinary')
  const { processID } = await holdSnapshot()
  await bank.account()
  const holder = { pid: processID, application: 'nightly-report' }
  expect(await findOldestSnapshot(bank.database)).toMatchObject({ ...holder, age_seconds: null })
  await bank.query('grant pg_read_all_stats to ordinary')
  expect(await findOldestSnapshot(bank.database)).toMatchObject({ ...holder, age_seconds: expect.any(Number) })
})

test("the worker alone serves metrics, with the queue's depth and how long ready work has waited", async () => {
  const worker = await bank.startWorker({ ...withHealthPort, ACTA_WORKER_SLOTS: '1' })
  expect(sample(await scrape(worker), 'acta_queue_oldest_ready_age_seconds')).toBe(0)
  await bank.submit('nap', { seconds: 30, key: 'a' })
  await eventually(bank.sleepers).toBe(1)
  for (const key of ['a', 'a', 'b', 'c', 'd']) await bank.submit('nap', { seconds: 30, key })
  await bank.submit('echo', {}, {}, '?run_at=2999-01-01T00:00:00Z')
  await eventually(async () => (await scrape(worker)).match(/(?<=^acta_queue_depth{state=).*/gm)).toEqual([
    '"ready"} 3',
    '"blocked"} 2',
    '"delayed"} 1',
    '"running"} 1',
    '"awaiting_approval"} 0',
  ])
  // A delay that was asked for is not a wait.
  await bank.query(
    "update acta.execution_queue set created_at = now() - interval '1 day', run_at = now() - interval '1 hour' where ready_at is null",
  )
  expect(Math.floor(sample(await scrape(worker), 'acta_queue_oldest_ready_age_seconds') / 60)).toBe(60)
  expect((await bank.get('/metrics')).status).toBe(404)
})
