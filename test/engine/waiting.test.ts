import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventually, openBank, times } from '../support/bank.ts'
import { createClient } from '../support/client.ts'

let bank
beforeAll(async () => {
  bank = await openBank({ apiEnv: { ACTA_POOL_SIZE: '10' } })
})
afterAll(() => bank.close())

test('a wait that runs out answers 202 with the execution as it stands', async () => {
  const { status, body, headers } = await bank.post('/actions/echo/execute?wait=0.1', {})
  expect([status, body.status, body.attempts]).toEqual([202, 'pending', 0])
  expect(await bank.get(`${headers.get('location')}?wait=0.1`)).toMatchObject({ status: 200, body })
})

test('1,000 waiters on a pool of 10 each get their own result, also when it finished before they waited', async () => {
  const other = createClient((await bank.startApi({ ACTA_POOL_SIZE: '10' })).url, bank.key)
  const ids = await times(500, (n) => bank.submit('echo', { number: n }))
  const waiting = Promise.all([
    times(500, (n) => other.outcome(ids[n])),
    times(500, (n) => bank.run('echo', { number: n })),
  ])
  await eventually(() => bank.value('select count(*)::integer from acta.execution_queue')).toBe(1001)
  await bank.startWorker()
  const afterwards = async () => times(500, (n) => other.outcome(ids[n]))
  for (const executions of [...(await waiting), await afterwards()]) {
    expect(executions.map(({ output }) => output.number)).toEqual(await times(500, (n) => n))
  }
})

test('the outcome that a waiter is sent equals the one that is stored', async () => {
  const account_id = await bank.account()
  for (const [action, input] of [
    ['echo', { text: 'é"\\' }],
    ['withdraw', { account_id, amount: 1 }],
    ['open-by-output', { counter: 'w' }],
    ['balance', { account_id }],
  ]) {
    const execution = await bank.run(action, input)
    expect(await bank.outcome(execution.execution_id)).toEqual(execution)
  }
})

test.each([7600, 7750, 7900, 500_000])('an input and output of %i bytes wake their waiter', async (bytes) => {
  const text = 'é'.repeat(bytes / 2)
  const { status, body } = await bank.execute('echo', { text })
  expect(status).toBe(200)
  expect(body.output.text === text).toBe(true)
})

test('one request that PostgreSQL refuses does not fail those merged with it', async () => {
  await bank.query(
    `alter table acta.execution_queue add constraint refuse check (input ->> 'text' is distinct from 'bad')`,
  )
  const answers = await times(60, (n) => bank.execute('echo', { text: n % 20 === 10 ? 'bad' : 'good' }))
  expect(answers.map(({ status }) => status)).toEqual(await times(60, (n) => (n % 20 === 10 ? 500 : 200)))
})
