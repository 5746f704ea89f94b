import { afterAll, beforeAll, expect, test } from 'vitest'
import { openStorage } from '../../src/blobs/storage.ts'
import { advanceFeed } from '../../src/events/feed.ts'
import { runPass } from '../../src/record/retention/pass.ts'
import { eventually, openBank } from '../support/bank.ts'
import { archivedLines, oldId } from './support.ts'

let bank
let storage
let worker
beforeAll(async () => {
  bank = await openBank()
  storage = await openStorage(bank.database)
  worker = await bank.startWorker()
  // Ids hold their time, so real executions cannot be made old. The cutoff is moved up to the present instead.
  await bank.query(`
    create or replace function acta.retention_cutoff(p_tenant_id text) returns timestamptz language sql stable
    as 'select now() from acta.retention where tenant_id = p_tenant_id'`)
})
afterAll(() => bank.close())

async function openTenant(tenant) {
  const client = await bank.clientFor({ tenant, scopes: ['admin'] })
  await bank.query(`insert into acta.retention (tenant_id, minutes, due_at) values ($1, 1440, 'infinity')`, [tenant])
  const account_id = await bank.account(100)
  return {
    ...client,
    payment: (amount) => ({ account_id, amount }),
    async pass() {
      await advanceFeed(bank.database)
      return runPass(storage, tenant)
    },
    logged: async () =>
      (await bank.query('select execution_id from acta.execution_log where tenant_id = $1 order by 1', [tenant])).map(
        ({ execution_id }) => execution_id,
      ),
    danglingKeys: () =>
      bank.query(
        `select from acta.idempotency_keys where tenant_id = $1 and execution_id not in (select execution_id from acta.action_executions)`,
        [tenant],
      ),
  }
}
const pause = (action) => bank.acta('pause', action)
const resume = (action) => bank.acta('resume', action)
const addMessage = (tenant, status, executionId = null) =>
  bank.query(
    `insert into acta.outbox (tenant_id, message_id, trace_id, created_at, finished_at, destination, status, payload, execution_id)
    values ($1, ${oldId(1)}, gen_random_uuid(), now(), case when $2 <> 'pending' then now() end, 'mail', $2, '{}', $3)`,
    [tenant, status, executionId],
  )

test('an archive restores every column, states still verify, and the key is free again', async () => {
  const t = await openTenant('whole')
  const header = { 'idempotency-key': 'k' }
  const first = await t.run('count', { counter: 'c', by: 2 }, header)
  await t.run('deposit', { ...t.payment(1), note: 'a\n"é\u2028' })
  await bank.query(`update acta.execution_log set output = '[12345678901234567890.10, null]' where tenant_id = 'whole'`)
  const shown = (await t.get(`/executions/${first.execution_id}`)).body
  const before = await bank.query(
    `select log::text as row from acta.execution_log log where tenant_id = 'whole' order by 1`,
  )

  expect(await t.pass()).toMatchObject({ executions: 2 })
  const lines = await archivedLines(storage, 'whole')
  const restore = `select jsonb_populate_record(null::acta.execution_log, line || '{"origin": null, "attempt_errors": null}')::text as row from unnest($1::jsonb[]) line order by 1`
  expect(await bank.query(restore, [lines])).toEqual(before)
  expect(JSON.parse(lines[0])).toMatchObject({ schema_version: 1, kind: 'execution', ...shown, idempotency_keys: [{}] })
  expect((await t.get(`/executions/${first.execution_id}`)).status).toBe(404)
  expect(await t.danglingKeys()).toEqual([])

  expect((await t.run('count', { counter: 'c', by: 2 }, header)).output).toEqual({ total: 4 })
  expect((await t.get('/states/counter-c/transitions')).body.items).toHaveLength(2)
  expect(await bank.acta('verify')).toEqual({ code: 0, lines: ['Checked 1 state: 0 broken.'] })
})

test('a saga stays whole while an item is unfinished, and then goes whole', async () => {
  const t = await openTenant('saga')
  const items = [
    { action: 'pay', input: t.payment(1) },
    { action: 'pay-guarded', input: t.payment(90) },
  ]
  const { body } = await t.post('/executions', { saga: true, items })
  const [first, second] = body.items.map(({ execution_id }) => execution_id)
  await eventually(async () => (await t.get(`/executions/${second}`)).body.status).toBe('awaiting_approval')
  expect(await t.pass()).toMatchObject({ executions: 0 })

  await pause('pay')
  await t.post(`/executions/${second}/cancel`)
  expect(await t.pass()).toMatchObject({ executions: 0 })
  const pendingRollback = `select execution_id from acta.execution_queue where parent_id = '${first}'`
  await eventually(() => bank.value(pendingRollback)).toBeDefined()
  await t.post(`/executions/${await bank.value(pendingRollback)}/cancel`)
  await eventually(() => bank.query('select from acta.saga_checks')).toEqual([])
  // Half done, it waits for a person.
  expect(await t.pass()).toMatchObject({ executions: 0 })

  await resume('pay')
  expect((await t.post(`/executions/${first}/rollback?wait=45`)).body.status).toBe('success')
  await eventually(() => bank.query('select from acta.saga_checks')).toEqual([])
  expect(await t.pass()).toMatchObject({ executions: 2 })
  expect(await t.pass()).toMatchObject({ executions: 2 })
  expect([await t.logged(), await t.danglingKeys()]).toEqual([[], []])
})

test('an original outlasts its pending rollback, and a rollback its original', async () => {
  const t = await openTenant('undone')
  const { execution_id } = await t.run('pay', t.payment(10))
  await pause('pay')
  const rollback = (await t.post(`/executions/${execution_id}/rollback`)).body.execution_id
  expect(await t.pass()).toMatchObject({ executions: 0 })
  await resume('pay')
  expect((await t.outcome(rollback)).status).toBe('success')

  await addMessage('undone', 'dead', execution_id)
  expect(await t.pass()).toMatchObject({ executions: 0 })
  expect((await t.post(`/executions/${execution_id}/rollback?wait=45`)).body.execution_id).toBe(rollback)
  expect(await bank.balance(t.payment().account_id)).toBe(100)
})

test('unsent messages and dead letters stay, and keep their execution and its batch', async () => {
  const t = await openTenant('mail')
  const items = [1, 2].map((amount) => ({ action: 'deposit', input: t.payment(amount) }))
  const batch = (await t.post('/executions?wait=45', { atomic: true, items })).body.items.map(
    (item) => item.execution_id,
  )
  await addMessage('mail', 'pending', batch[1])
  await addMessage('mail', 'delivered', (await t.run('deposit', t.payment(3))).execution_id)
  for (const status of ['dead', 'withdrawn']) await addMessage('mail', status)
  expect(await t.pass()).toMatchObject({ executions: 1, messages: 2 })
  expect(await t.logged()).toEqual(batch)
  expect(
    await bank.value(`select array_agg(status order by status) from acta.outbox where tenant_id = 'mail'`),
  ).toEqual(['dead', 'pending'])
})

test('nothing goes that a reader of the feed has not read', async () => {
  const t = await openTenant('unread')
  await t.run('deposit', t.payment(1))
  await advanceFeed(bank.database)
  await bank.query(`insert into acta.feed_readers select 'slow', max(entry) from acta.feed_heads`)
  const unread = await t.run('deposit', t.payment(2))
  const positions = () => bank.query(`select position::integer from acta.feed where tenant_id = 'unread'`)
  expect(await t.pass()).toMatchObject({ executions: 1 })
  expect([await t.logged(), await positions()]).toEqual([[unread.execution_id], [{ position: 2 }]])
  await bank.query(`delete from acta.feed_readers where name = 'slow'`)
  await t.pass()
  expect([await t.logged(), await positions()]).toEqual([[], []])
})

test('a key that a repeat adds during the deletion goes too', async () => {
  const t = await openTenant('race')
  await t.run('pay-once', t.payment(5))
  const repeat = await bank.session()
  await repeat.query('begin')
  const { rows } = await repeat.query(`
    select acta.lock_keys(null, jsonb_build_array(gate)), (acta.take_idempotency_keys(gate, gen_random_uuid())).verdict
    from acta.idempotency_keys, jsonb_build_object(
      'tenant_id', tenant_id, 'derived', key_hash, 'header', '\\x01', 'sent_hash', sent_hash, 'input_hash', input_hash) gate
    where tenant_id = 'race'`)
  expect(rows).toMatchObject([{ verdict: 'replayed' }])
  const passing = t.pass()
  const waits = `select count(*)::integer from pg_stat_activity
    where datname = current_database() and wait_event = 'advisory' and query like '%delete_archived%'`
  await eventually(() => bank.value(waits), 50_000).toBe(1)
  await repeat.query('commit')
  expect(await passing).toMatchObject({ executions: 1 })
  expect(await t.danglingKeys()).toEqual([])
})

test('an unchecked follow-up keeps its parent, and an unfinished execution its events', async () => {
  const t = await openTenant('chain')
  const parent = (await t.run('deposit', t.payment(1))).execution_id
  await worker.stop()
  const child = await bank.value(
    `select acta.queue_unchecked('chain', 'teller', null, null, 'echo', '{}', 'chain', $1, null, 0, null)`,
    [parent],
  )
  await bank.query(
    `insert into acta.events (tenant_id, event_id, trace_id, created_at, type, agent_id, execution_id)
    select 'chain', ${oldId(1)}, id, now(), 'decision', 'teller', id from unnest($1::uuid[]) id`,
    [[parent, child]],
  )
  expect(await t.pass()).toMatchObject({ executions: 0, events: 1 })
  worker = await bank.startWorker()
  expect((await t.outcome(child)).status).toBe('success')
  expect(await t.pass()).toMatchObject({ executions: 2, events: 1 })
})
