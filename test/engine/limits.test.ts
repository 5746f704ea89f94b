import { afterEach, beforeEach, describe, expect, test } from 'vitest'
import { setAgentRate } from '../../src/identity/limits.ts'
import { eventually, openBank, outcomeOf, tally, times } from '../support/bank.ts'
import { createClient } from '../support/client.ts'

let bank
beforeEach(async () => {
  bank = await openBank({ apiEnv: { ACTA_QUEUE_SECONDS: undefined } })
})
afterEach(() => bank.close())

const call = (client, action, headers) => client.post(`/actions/${action}/execute`, {}, headers)
const statuses = (answers) => tally(answers.map(({ status }) => status))

describe('a limit of 10 a minute holds across three processes', () => {
  const threeClients = async () => (await times(3, () => bank.startApi())).map(({ url }) => createClient(url, bank.key))

  test('for an action, in each tenant', async () => {
    const clients = await threeClients()
    const answers = await times(90, (n) => call(clients[n % 3], 'ten-a-minute'))
    expect(statuses(answers)).toEqual({ 202: 10, 429: 80 })
    const refused = answers.find(({ status }) => status === 429)
    expect(refused.body.code).toBe('rate_limited')
    expect(Number(refused.headers.get('retry-after'))).toSatisfy((seconds) => seconds > 30 && seconds <= 60)
    expect((await bank.post('/actions/ten-a-minute/preview', {})).status).toBe(429)
    expect((await call(bank, 'echo')).status).toBe(202)
    expect((await call(await bank.clientFor({ tenant: 'globex' }), 'ten-a-minute')).status).toBe(202)
  })

  test('for an agent, counting look-ups and batch items, and not replays', async () => {
    await bank.acta('limits', 'set', '--tenant', 'acme', '--agent', 'teller', '--rate', '10/minute')
    const clients = await threeClients()
    const key = { 'idempotency-key': 'first' }
    const account_id = await bank.account()
    expect(statuses(await times(5, (n) => call(clients[n % 3], 'echo', key)))).toEqual({ 202: 5 })
    expect((await clients[0].execute('balance', { account_id })).status).toBe(200)
    const items = await times(9, () => ({ action: 'echo' }))
    expect((await clients[1].post('/executions', { items, atomic: true })).body).toMatchObject({ status: 429, item: 8 })
    expect(tally((await clients[2].post('/executions', { items })).body.items.map(outcomeOf))).toEqual({
      pending: 8,
      rate_limited: 1,
    })
    expect((await clients[0].execute('balance', { account_id })).status).toBe(429)
    expect((await call(clients[1], 'echo', key)).body.replayed).toBe(true)
    expect((await call(await bank.clientFor({ agent: 'other' }), 'echo')).status).toBe(202)
  })
})

test('an atomic batch is told to wait until all of it fits, or that it never will', async () => {
  const batch = async (count) =>
    bank.post('/executions', { items: await times(count, () => ({ action: 'ten-a-minute' })), atomic: true })
  const age = (seconds) =>
    bank.query("update acta.recent_calls set called_at = called_at - $1 * interval '1 s'", [seconds])
  expect((await batch(11)).body).toMatchObject({ code: 'invalid_input', errors: [{ path: 'items' }] })
  await batch(2)
  await age(30)
  await batch(8)
  const refused = await batch(5)
  expect(refused.body.code).toBe('rate_limited')
  await age(refused.headers.get('retry-after'))
  expect((await batch(5)).status).toBe(202)

  await bank.acta('limits', 'set', '--tenant', 'acme', '--backlog', '3')
  const refusal = async (count) =>
    (await bank.post('/executions', { items: await times(count, () => ({ action: 'echo' })), atomic: true })).body.code
  await eventually(() => refusal(3)).toBe('backlog_full')
  expect(await refusal(4)).toBe('invalid_input')
})

test('once workers are far behind, only new calls that would join that backlog are refused', async () => {
  const key = { 'idempotency-key': 'k' }
  const status = async (path = '', headers = {}) =>
    (await bank.post(`/actions/echo/execute${path}`, {}, headers)).status
  const queued = () => bank.value('select count(*)::integer from acta.execution_queue')
  await status('', key)
  await bank.post('/executions', { items: await times(1000, () => ({ action: 'echo' })) })
  await bank.query(`update acta.execution_queue set created_at = created_at - interval '1 minute'`)
  expect(await bank.query('select from acta.backlogs(0)')).toEqual([])

  await bank.query(`insert into acta.workers (label, expires_at) values ('stuck', 'infinity')`)
  await eventually(() => status()).toBe(429)
  const before = await queued()
  const refused = await call(bank, 'echo', { 'idempotency-key': 'new' })
  expect([refused.body.code, refused.headers.get('retry-after')]).toEqual(['backlog_full', '10'])
  const items = [{ action: 'dawdle' }, { action: 'echo' }]
  expect((await bank.post('/executions', { items, atomic: true })).body.code).toBe('backlog_full')
  expect((await call(bank, 'echo', key)).body.replayed).toBe(true)
  expect(await queued()).toBe(before)

  expect([await status('?priority=1'), await status('?run_at=2100-01-01T00:00:00Z')]).toEqual([202, 202])
  expect((await call(bank, 'dawdle')).status).toBe(202)
  expect((await call(await bank.clientFor({ tenant: 'globex' }), 'echo')).status).toBe(202)
  await bank.query(`insert into acta.pauses values ('echo')`)
  await eventually(() => status()).toBe(202)

  await bank.query('delete from acta.pauses')
  await bank.query('update acta.execution_queue set lane = 1 where ready_at is null')
  await eventually(() => status()).toBe(429)
  await bank.query(`
    update acta.execution_queue set status = 'awaiting_approval', ready_at = 'infinity'
    where seq = (select min(seq) from acta.execution_queue)`)
  await eventually(() => status()).toBe(202)
})

test('a refused call can be repeated with its key after Retry-After', async () => {
  const client = await bank.clientFor({ agent: 'eager' })
  await setAgentRate(bank.database, 'acme', 'eager', { max: 1, seconds: 600 })
  await call(client, 'echo')
  const refused = await call(client, 'echo', { 'idempotency-key': 'k' })
  expect(refused.status).toBe(429)
  await bank.query("update acta.recent_calls set called_at = called_at - $1 * interval '1 s'", [
    refused.headers.get('retry-after'),
  ])
  const { status, body } = await call(client, 'echo', { 'idempotency-key': 'k' })
  expect([status, body.replayed]).toEqual([202, undefined])
  expect(await bank.value('select count(*)::integer from acta.recent_calls')).toBe(1)
})

test('previews count against a rate', async () => {
  expect(statuses(await times(15, () => bank.post('/actions/ten-a-minute/preview', {})))).toEqual({ 200: 10, 429: 5 })
})

test("a schedule's runs count against its agent's rate", async () => {
  const client = await bank.clientFor({ agent: 'eager' })
  await setAgentRate(bank.database, 'acme', 'eager', { max: 2, seconds: 600 })
  await times(5, () => client.post('/schedules', { action: 'echo', cron: '* * * * * *' }))
  await bank.startWorker()
  const outcomes = async () => tally((await client.get('/executions?limit=200')).body.items.map(outcomeOf))
  await eventually(outcomes).toSatisfy(({ success, rate_limited }) => success >= 2 && rate_limited >= 3)
  expect((await outcomes()).success).toBe(2)
})

test("a tenant's backlog is capped until it drains", async () => {
  await bank.acta('limits', 'set', '--tenant', 'acme', '--backlog', '20')
  const clients = (await times(2, () => bank.startApi())).map(({ url }) => createClient(url, bank.key))
  const answers = await times(100, (n) => call(clients[n % 2], 'echo'))
  expect(tally(answers.map(({ body }) => body.code ?? body.status))).toEqual({ pending: 20, backlog_full: 80 })
  expect((await call(await bank.clientFor({ tenant: 'globex' }), 'echo')).status).toBe(202)
  const lookUp = (query) => clients[0].post(`/actions/ponder/execute${query}`, { seconds: 0 })
  expect([(await lookUp('')).status, (await lookUp('?run_at=2999-01-01T00:00:00Z')).status]).toEqual([200, 429])
  await bank.startWorker()
  await eventually(async () => (await call(clients[0], 'echo')).status).toBe(202)
})

test('an action never runs more at once than its concurrency, across workers, tenants and batches', async () => {
  await times(3, () => bank.startWorker())
  const globex = await bank.clientFor({ tenant: 'globex' })
  const item = { action: 'two-at-a-time', input: { seconds: 0.12 } }
  const answers = await Promise.all([
    times(16, (n) => (n % 2 ? bank : globex).execute(item.action, item.input)),
    times(4, () => bank.post('/executions?wait=45', { atomic: true, items: [{ action: 'echo' }, item] })),
  ])
  expect(statuses(answers.flat())).toEqual({ 200: 20 })
  const mostAtOnce = await bank.value(`
    with runs as (select * from acta.execution_log where action = 'two-at-a-time')
    select max((select count(*) from runs other where other.started_at <= run.started_at and other.finished_at > run.started_at))::integer
    from runs run`)
  expect(mostAtOnce).toBe(2)
})
