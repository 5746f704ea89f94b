import pg from 'pg'
import { afterEach, beforeEach, describe, expect, test } from 'vitest'
import { eventually, openBank, outcomeOf, tally, times } from '../support/bank.ts'
import { createClient } from '../support/client.ts'
import { startProxy } from '../support/proxy.ts'

let bank
beforeEach(async () => {
  bank = await openBank()
})
afterEach(() => bank.close())

const statuses = async () =>
  tally((await bank.query('select status from acta.action_executions')).map(({ status }) => status))

describe("G9: a dead or frozen worker's executions run elsewhere within 10 s", () => {
  // The outside lock keeps the first run from ever finishing, so only a second worker can.
  async function interruptMidEffect(signal) {
    const first = await bank.startWorker()
    const outsider = await bank.session()
    await outsider.query('begin; lock table ledger')
    const id = await bank.submit('nap', { seconds: 0, key: 'k' })
    await eventually(() =>
      bank.value("select alone and status = 'running' and xmax <> xmin and xmax <> 0 from acta.execution_queue"),
    ).toBe(true)
    first.signal(signal)
    const stoppedAt = await bank.value('select clock_timestamp()')
    await bank.startWorker()
    await eventually(() => bank.value('select attempts from acta.execution_queue')).toBe(2)
    await outsider.query('commit')
    const execution = await bank.outcome(id)
    expect(execution).toMatchObject({ status: 'success', attempts: 2 })
    expect(new Date(execution.finished_at) - stoppedAt).toBeLessThan(10_000)
    return { first, execution }
  }

  test('after SIGKILL mid-effect there is one effect and one transition', async () => {
    const { execution } = await interruptMidEffect('SIGKILL')
    expect(await bank.effectsOf(execution.execution_id)).toBe(1)
    expect((await bank.get('/states/nap-k/transitions')).body.items).toHaveLength(1)
  })

  test('a worker that is frozen, replaced and thawed changes nothing, and goes on working', async () => {
    const { first, execution } = await interruptMidEffect('SIGSTOP')
    first.signal('SIGCONT')
    await eventually(() => bank.value('select count(*)::integer from acta.workers')).toBe(2)
    expect(await bank.outcome(execution.execution_id)).toEqual(execution)
    expect(await bank.effectsOf(execution.execution_id)).toBe(1)
  })

  test('a late run of an execution that was claimed again takes nothing', async () => {
    const id = await bank.submit('echo', {})
    await bank.query("update acta.execution_queue set status = 'running', worker_id = 7, attempts = 2")
    const late = (worker, attempt) =>
      bank.value(
        'select (acta.run_group(acta.take_members($1, array[ctid], array[execution_id], array[$2::integer]), 25, 20)).finished from acta.execution_queue',
        [worker, attempt],
      )
    expect([await late(6, 2), await late(7, 1)]).toEqual([0, 0])
    expect((await bank.get(`/executions/${id}`)).body.status).toBe('running')
    expect(await late(7, 2)).toBe(1)
  })
})

describe('G2: an effect commits with its record, once, or not at all', () => {
  test('with connections cut around COMMIT many times, effects equal successes', async () => {
    const proxy = await startProxy(bank.url)
    let commits = 0
    let cuts = 0
    proxy.onSend = (chunk) => {
      if (!chunk.includes('acta.run_group') || cuts === 60 || ++commits % 3 !== 0) return undefined
      return ++cuts % 3 === 0 ? 'before' : 'after'
    }
    await times(2, () => bank.startWorker({ DATABASE_URL: proxy.url, ACTA_GROUP_SIZE: '4' }))
    const accounts = await times(50, () => bank.account())
    const executions = await times(600, (n) => bank.run('deposit', { account_id: accounts[n % 50], amount: 1 }))
    const succeeded = executions.filter(({ status }) => status === 'success').map(({ execution_id }) => execution_id)
    const effects = (await bank.query('select execution_id from ledger')).map(({ execution_id }) => execution_id)
    expect(cuts).toBe(60)
    expect(effects.sort()).toEqual(succeeded.sort())
    expect(succeeded.length).toBeGreaterThan(580)
    expect(await bank.value('select sum(balance)::integer from accounts')).toBe(succeeded.length)
    await proxy.close()
  })

  test('an effect that sleeps and then writes is timed out: the query stops, and nothing commits', async () => {
    await bank.startWorker()
    const execution = await bank.run('nap-briefly', { seconds: 30, key: 'k' })
    expect(execution).toMatchObject({ status: 'failed', attempts: 1, error: { code: 'timeout' } })
    expect(await bank.sleepers()).toBe(0)
    expect(await bank.effectsOf(execution.execution_id)).toBe(0)
    expect((await bank.get('/states/nap-k')).status).toBe(404)
  })
})

describe('G1: an accepted execution reaches exactly one final status', () => {
  test('when the answer to its claim is lost', async () => {
    const proxy = await startProxy(bank.url)
    const id = await bank.submit('echo', {})
    let claims = 0
    proxy.onSend = (chunk) => (chunk.includes('acta.claim') && ++claims === 1 ? 'after' : undefined)
    await bank.startWorker({ DATABASE_URL: proxy.url })
    expect(await bank.outcome(id)).toMatchObject({ status: 'success', attempts: 1 })
    await proxy.close()
  })

  test('slow actions do not delay a quick one', async () => {
    await bank.startWorker()
    await times(20, (n) => bank.submit('nap', { seconds: 30, key: `k${n}` }))
    await eventually(bank.sleepers).toBe(6)
    expect((await bank.run('echo', {})).status).toBe('success')
    expect((await bank.run('cross', { first: 0, second: 0 })).status).toBe('success')
  })

  test('SIGTERM under load leaves nothing running, and answers the waiting requests', async () => {
    const worker = await bank.startWorker({ ACTA_SHUTDOWN_SECONDS: '1' })
    const account_id = await bank.account()
    const api = await bank.startApi()
    const client = createClient(api.url, bank.key)
    const waiting = Promise.all([
      client.execute('nap', { seconds: 30, key: 'k' }),
      times(500, () => client.execute('deposit-in-order', { account_id, amount: 1 })),
    ])
    await eventually(() => bank.value('select count(*)::integer from acta.action_executions')).toBe(501)
    await eventually(bank.sleepers).toBe(1)
    expect(await Promise.all([worker.stop(), api.stop()])).toEqual([0, 0])

    const [nap, deposits] = await waiting
    expect(nap.status).toBe(202)
    expect(deposits.filter(({ status }) => status !== 200 && status !== 202)).toEqual([])
    expect((await statuses()).running).toBeUndefined()
    expect(await bank.sleepers()).toBe(0)
    expect((await bank.get(`/executions/${nap.body.execution_id}`)).body).toMatchObject({
      status: 'pending',
      attempts: 0,
    })

    await bank.startWorker()
    const outcomes = await Promise.all(deposits.map(({ body }) => bank.outcome(body.execution_id)))
    expect(tally(outcomes.map(outcomeOf))).toEqual({ success: 500 })
    expect(await bank.balance(account_id)).toBe(500)
  })
})

test('a publication of all tables does not stop the queue', async () => {
  const admin = new pg.Client(bank.superuserUrl)
  await admin.connect()
  await admin.query('create publication everything for all tables')
  await admin.end()
  await bank.startWorker()
  expect(tally((await times(3, () => bank.run('count', { counter: 'c' }))).map(outcomeOf))).toEqual({ success: 3 })
})

describe('G4: no outcome is reported before it is flushed', () => {
  test("acceptance and outcome wait for the disk, whatever the database's defaults and the action set", async () => {
    await bank.query(`
      alter database ${bank.name} set synchronous_commit = off;
      alter database ${bank.name} set default_transaction_isolation = 'repeatable read';
      create table commits (status text, flush text);
      create function note_commit() returns trigger language plpgsql security definer as $$
      begin insert into public.commits values (new.status, current_setting('synchronous_commit')); return null; end $$;
      create constraint trigger note_commit after insert on acta.action_executions
        deferrable initially deferred for each row execute function note_commit()`)
    const client = createClient((await bank.startApi()).url, bank.key)
    await bank.startWorker()
    await client.submit('echo', {})
    await client.run('meddle', {})
    await client.run('nap-briefly', { seconds: 30, key: 'k' })
    const commits = await bank.query(
      "select distinct status, flush from commits where status <> 'pending' or flush = 'on' order by 1",
    )
    expect(commits).toEqual(['failed', 'pending', 'success'].map((status) => ({ status, flush: 'on' })))
  })
})
