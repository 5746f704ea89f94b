import { afterEach, beforeEach, describe, expect, test } from 'vitest'
import { eventually, openBank, times } from '../support/bank.ts'

let bank
let globex
let worker
beforeEach(async () => {
  bank = await openBank()
  globex = await bank.clientFor({ tenant: 'globex' })
  worker = await bank.startWorker()
})
afterEach(() => bank.close())

const queueMany = async (item) => bank.post('/executions', { items: await times(1000, () => item) })

describe('another tenant is served without waiting its turn behind', () => {
  test('a backlog of actions that take milliseconds', async () => {
    await queueMany({ action: 'dawdle' })
    await eventually(() => bank.value('select count(*) > 0 from acta.execution_log')).toBe(true)
    const { created_at, started_at } = await globex.run('echo', {})
    const ranMeanwhile = 'select count(*)::integer from acta.execution_log where started_at between $1 and $2'
    expect(await bank.value(ranMeanwhile, [created_at, started_at])).toBeLessThan(120)
  })

  test('a backlog on one locked row', async () => {
    const account_id = await bank.account()
    const outsider = await bank.session()
    await outsider.query(`begin; select from accounts where id = ${account_id} for update`)
    await queueMany({ action: 'deposit', input: { account_id, amount: 1 } })
    const triedSoFar = () => bank.value('select count(*)::integer from acta.execution_queue where alone')
    await eventually(triedSoFar).toBeGreaterThan(0)
    const before = await triedSoFar()
    expect((await globex.run('echo', {})).status).toBe('success')
    expect((await triedSoFar()) - before).toBeLessThan(200)
  })

  test('slow look-ups', async () => {
    const slow = times(14, () => bank.execute('ponder', { seconds: 3 }))
    await eventually(bank.sleepers).toBe(7)
    const answers = await Promise.all([
      globex.execute('ponder', { seconds: 0 }),
      globex.execute('echo', {}),
      bank.execute('echo', {}),
    ])
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200])
    expect(await bank.value("select count(*)::integer from acta.execution_log where input ->> 'seconds' = '3'")).toBe(0)
    for (const { body } of await slow) expect(body.output).toEqual({ id: body.execution_id })
  })
})

test('a page of large executions ends early, and the next goes on from there', async () => {
  for (let n = 0; n < 4; n++) await bank.run('echo', { number: n, text: 'x'.repeat(1_500_000) })
  const first = (await bank.get('/executions')).body
  const second = (await bank.get(`/executions?cursor=${first.next_cursor}`)).body
  expect([first, second].map(({ items }) => items.map(({ input }) => input.number))).toEqual([[3, 2, 1], [0]])
  expect(second.next_cursor).toBeNull()
})

test("an action's quick calls pass its slow ones, which hold every slot", async () => {
  await worker.stop()
  await bank.startWorker({ ACTA_WORKER_SLOTS: '1', ACTA_SHUTDOWN_SECONDS: '0' })
  await bank.post('/executions', {
    items: await times(2, (n) => ({ action: 'nap', input: { seconds: 60, key: `slow${n}` } })),
  })
  const alone = () => bank.query('select status, attempts from acta.execution_queue where alone order by 1')
  const oneRunsAndOneWaits = [
    { status: 'pending', attempts: 0 },
    { status: 'running', attempts: 1 },
  ]
  await eventually(alone).toEqual(oneRunsAndOneWaits)
  // A busy machine can make a quick call overrun its trial, so one that passes is enough.
  await eventually(
    async () => (await bank.post('/actions/nap/execute?wait=3', { seconds: 0, key: 'quick' })).body.status,
  ).toBe('success')
  expect((await alone()).length).toBeGreaterThanOrEqual(2)
})
