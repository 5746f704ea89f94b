import { afterEach, beforeEach, expect, test } from 'vitest'
import { eventually, openBank } from '../support/bank.ts'
import { copyExecution } from './support.ts'

let bank
let globex
beforeEach(async () => {
  bank = await openBank()
  globex = await bank.clientFor({ tenant: 'globex' })
})
afterEach(() => bank.close())

const queued = () => bank.value("select count(*)::integer from acta.execution_queue where tenant_id = 'acme'")

async function expectCallsToRun(client) {
  for (let call = 0; call < 5; call++) {
    expect((await client.run('count', { counter: 'c' })).status).toBe('success')
  }
}

test('100,000 executions blocked on one key hold up neither another tenant nor another key', async () => {
  await bank.submit('nap', { seconds: 25, key: 'busy' })
  await copyExecution(bank, await bank.submit('nap', { seconds: 0, key: 'busy' }), 100_000)
  await bank.startWorker()
  await eventually(bank.sleepers).toBe(1)
  await expectCallsToRun(globex)
  await expectCallsToRun(bank)
  expect(await queued()).toBe(100_002)
})

test("one tenant's 100,000 pending executions do not hold up another tenant", async () => {
  const account_id = await bank.account()
  await copyExecution(bank, await bank.submit('deposit', { account_id, amount: 1 }), 100_000)
  await bank.startWorker()
  await expectCallsToRun(globex)
  // First come, first served would have emptied the queue by now.
  expect(await queued()).toBeGreaterThan(50_000)
})

test("one tenant's 100,000 slow executions do not hold up another tenant's call of the same action", async () => {
  const first = await bank.submit('cross', { first: 0, second: 0 })
  await copyExecution(bank, first, 100_000)
  await bank.startWorker()
  await eventually(bank.sleepers).toBeGreaterThan(1)
  await expectCallsToRun(globex)
  const execution = await globex.run('cross', { first: 0, second: 0 })
  expect(execution.status).toBe('success')
  expect(await queued()).toBeGreaterThan(50_000)
})
