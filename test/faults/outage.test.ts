import { setTimeout as sleep } from 'node:timers/promises'
import { afterEach, expect, test } from 'vitest'
import { eventually, outcomeOf, tally, times } from '../support/bank.ts'
import { openBankOnOwnServer, readinessOf, withHealthPort } from './support.ts'

let bank
afterEach(() => bank.close())

test('with the database down for 20 s, calls get 503, the logs stay short, and work resumes unaided', async () => {
  bank = await openBankOnOwnServer()
  const worker = await bank.startWorker(withHealthPort)
  const account_id = await bank.account()
  const deposit = { account_id, amount: 1 }
  const interrupted = await bank.submit('nap', { seconds: 2, key: 'k' })
  await eventually(bank.sleepers).toBe(1)

  await bank.server.stop()
  const answers = []
  for (const end = performance.now() + 20_000; performance.now() < end; await sleep(100)) {
    answers.push(...(await times(5, () => bank.execute('deposit', deposit))), await bank.get('/executions'))
  }
  const kinds = answers.map(({ status, body, headers }) => `${status} ${body.code} ${headers.get('retry-after')}`)
  expect(tally(kinds)).toEqual({ '503 unavailable 1': answers.length })
  expect(answers.length).toBeGreaterThan(200)
  expect([await readinessOf(bank.api), await readinessOf(worker)]).toEqual([503, 503])
  expect((await fetch(`${worker.url}/metrics`)).status).toBe(503)
  expect((await fetch(`${worker.url}/healthz`)).status).toBe(200)

  await bank.server.start()
  for (const service of [bank.api, worker]) await eventually(() => readinessOf(service)).toBe('ok')
  expect((await bank.run('deposit', deposit)).status).toBe('success')
  expect((await bank.outcome(interrupted)).status).toBe('success')
  expect([await bank.balance(account_id), await bank.effectsOf(interrupted)]).toEqual([1, 1])
  expect(bank.api.lines.length + worker.lines.length).toBeLessThan(100)
}, 120_000)

test('a crash right after outcomes were reported loses none, though commits are asynchronous by default', async () => {
  // Nothing else may write the log out: neither its own writer, nor one that must do so before it writes a page.
  bank = await openBankOnOwnServer({ wal_writer_delay: '10s', bgwriter_lru_maxpages: 0, autovacuum: 'off' })
  const accounts = await times(20, () => bank.account())
  await bank.query('alter database postgres set synchronous_commit = off')
  await bank.query('create table unflushed (round integer)')
  const restart = async () => {
    await bank.server.crash()
    await bank.server.start()
    await eventually(() => readinessOf(bank.api)).toBe('ok')
  }
  await restart()

  const rounds = 3
  for (let round = 0; round < rounds; round++) {
    const worker = await bank.startWorker()
    const reported = await times(60, (n) =>
      bank.run(n % 3 ? 'deposit' : 'withdraw', { account_id: accounts[n % 20], amount: n % 3 ? 1 : 1e6 }),
    )
    expect(tally(reported.map(outcomeOf))).toEqual({ success: 40, precondition_failed: 20 })
    // Without a worker, what the crash undid could not be done again unnoticed.
    worker.signal('SIGKILL')
    await bank.query('insert into unflushed values ($1)', [round])
    await restart()
    const stored = await times(60, async (n) => (await bank.get(`/executions/${reported[n].execution_id}`)).body)
    expect(stored).toEqual(reported)
    expect(await bank.value('select sum(balance)::integer from accounts')).toBe(40 * (round + 1))
  }

  const accepted = await bank.submit('echo', {})
  await restart()
  expect((await bank.get(`/executions/${accepted}`)).body.status).toBe('pending')
  const waited = (await bank.post('/actions/echo/execute?wait=0.01', {})).body
  await restart()
  expect((await bank.get(`/executions/${waited.execution_id}`)).body).toEqual({ ...waited, status: 'pending' })
  const schedule = (await bank.post('/schedules', { action: 'echo', cron: '0 0 1 1 *' })).body
  await restart()
  expect((await bank.get(`/schedules/${schedule.schedule_id}`)).body).toEqual(schedule)
  // The crashes did lose ordinary commits, so they could have lost Acta's.
  expect(await bank.value('select count(*)::integer from unflushed')).toBeLessThan(rounds)
}, 120_000)

test('G5: a key that a waiting call adds to a finished execution survives a crash', async () => {
  bank = await openBankOnOwnServer({ wal_writer_delay: '10s', bgwriter_lru_maxpages: 0, autovacuum: 'off' })
  const account_id = await bank.account(100)
  const worker = await bank.startWorker()
  const first = await bank.run('pay-once', { account_id, amount: 1 })
  worker.signal('SIGKILL')
  const pay = (amount) =>
    bank.post('/actions/pay-once/execute?wait=1', { account_id, amount }, { 'Idempotency-Key': 'second' })
  expect((await pay(1)).body).toMatchObject({ execution_id: first.execution_id, replayed: true })
  await bank.server.crash()
  await bank.server.start()
  await eventually(() => readinessOf(bank.api)).toBe('ok')
  expect((await pay(2)).body.code).toBe('idempotency_mismatch')
}, 120_000)
