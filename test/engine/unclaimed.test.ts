import { afterEach, beforeEach, expect, test } from 'vitest'
import { eventually, openBank } from '../support/bank.ts'

let bank
let lease
beforeEach(async () => {
  bank = await openBank()
  lease = await bank.value(
    "insert into acta.workers (label, expires_at) values ('test', 'infinity') returning worker_id",
  )
})
afterEach(() => bank.close())

const runUnclaimed = (workerId, slow = []) =>
  bank.value('select finished from acta.run_group(acta.take_unclaimed($1, 100, $2), 10000, 0)', [workerId, slow])
const statusOf = async (id) => (await bank.get(`/executions/${id}`)).body.status

test('a call that is ready runs with no claim before it, at one attempt', async () => {
  await bank.query(`
    create table claimed (execution_id uuid);
    create function note_claim() returns trigger language plpgsql security definer as $$
    begin insert into public.claimed values (new.execution_id); return null; end $$;
    create trigger note_claim after update on acta.execution_queue for each row execute function note_claim()`)
  await bank.startWorker()
  // Now and then the worker's poll gets there first.
  await eventually(async () => {
    const { execution_id, status, attempts } = await bank.run('echo', {})
    return [
      status,
      attempts,
      await bank.value('select count(*)::integer from claimed where execution_id = $1', [execution_id]),
    ]
  }).toEqual(['success', 1, 0])
})

test('an unclaimed group leaves paused, limited and slow actions, and takes nothing under a reaped lease', async () => {
  const account_id = await bank.account()
  const ids = [
    await bank.submit('deposit', { account_id, amount: 1 }),
    await bank.submit('two-at-a-time', { seconds: 0 }),
    await bank.submit('withdraw', { account_id, amount: 1 }),
    await bank.submit('echo', {}),
  ]
  expect(await runUnclaimed(lease + 1)).toBe(0)
  await bank.acta('pause')
  expect(await runUnclaimed(lease)).toBe(0)
  await bank.acta('resume')
  await bank.acta('pause', 'deposit')
  expect(await runUnclaimed(lease, ['withdraw'])).toBe(1)
  expect(await Promise.all(ids.map(statusOf))).toEqual(['pending', 'pending', 'pending', 'success'])
})

test('G9: the reaper ends an unclaimed group that outlives its lease, and the work runs elsewhere', async () => {
  const id = await bank.submit('deposit', { account_id: await bank.account(), amount: 1 })
  const stuck = await bank.session()
  await stuck.query('begin isolation level serializable')
  const { rows } = await stuck.query("select cardinality(acta.take_unclaimed($1, 100, '{}')) as taken", [lease])
  expect(rows).toEqual([{ taken: 1 }])
  await bank.query('update acta.workers set expires_at = now()')
  await bank.startWorker()
  expect(await bank.outcome(id)).toMatchObject({ status: 'success', attempts: 1 })
  expect(await bank.effectsOf(id)).toBe(1)
  await expect(stuck.query('commit')).rejects.toThrow()
})

test('G1: a waiting call that the database lost before it was on disk is never called accepted', async () => {
  await bank.query(`
    create function lose() returns trigger language plpgsql security definer as $$
    begin delete from acta.execution_queue; return null; end $$;
    create trigger lose after insert on acta.execution_queue for each row execute function lose()`)
  for (const wait of [0.01, 30]) {
    const { status, body } = await bank.post(`/actions/echo/execute?wait=${wait}`, {})
    expect([status, body.detail]).toEqual([503, expect.stringContaining('Send it again')])
  }
})

test('an unclaimed group that waited to start leaves whatever its now() would be too early for', async () => {
  const account_id = await bank.account()
  const first = await bank.submit('deposit-in-order', { account_id, amount: 1 })
  const next = await bank.submit('deposit-in-order', { account_id, amount: 1 })
  const earlier = await bank.submit('deposit', { account_id, amount: 1 })
  const delayed = (await bank.post('/actions/echo/execute?run_at=2999-01-01T00:00:00Z', {})).body.execution_id
  const late = await bank.session()
  // This fixes now(). The snapshot comes with the first query, as it does after a wait for the turn.
  await late.query('begin isolation level serializable')

  const later = await bank.submit('echo', {})
  await bank.query('update acta.execution_queue set run_at = now(), ready_at = null where execution_id = $1', [delayed])
  await bank.query('select acta.run_group(acta.take_unclaimed($1, 1, $2), 10000, 0), pg_sleep(0.01)', [lease, []])
  await bank.query('call acta.check_lanes()')
  await late.query("select acta.run_group(acta.take_unclaimed($1, 100, '{}'), 10000, 0)", [lease])
  await late.query('commit')
  const statuses = await Promise.all([first, earlier, next, delayed, later].map(statusOf))
  expect(statuses).toEqual(['success', 'success', 'pending', 'pending', 'pending'])
})
