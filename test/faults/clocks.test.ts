import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { eventually, openBank, outcomeOf, tally, times } from '../support/bank.ts'
import { createClient } from '../support/client.ts'

/** Node arguments that set a process's wall clock off. */
function clockOffBy(minutes) {
  const source = `
    const now = ((real) => () => real() + ${minutes} * 60000)(Date.now)
    Date.now = now
    globalThis.Date = new Proxy(Date, { construct: (Real, args, target) => Reflect.construct(Real, args.length ? args : [now()], target) })`
  return ['--import', `data:text/javascript,${encodeURIComponent(source)}`]
}

test.each([10, -10])('clocks that are %i minutes off change nothing', async (minutes) => {
  const bank = await openBank()
  onTestFinished(() => bank.close())
  const began = await bank.value('select clock_timestamp()')
  const api = await bank.startApi({}, clockOffBy(-minutes))
  const worker = await bank.startWorker({}, clockOffBy(minutes))
  expect(Math.round((JSON.parse(worker.lines[0]).time - Date.now()) / 60_000)).toBe(minutes)
  const client = createClient(api.url, bank.key)
  const account_id = await bank.account()

  const retried = await client.run('fail', { state: '53000', runs: 2, account_id })
  expect(retried).toMatchObject({ status: 'success', attempts: 3 })
  expect(new Date(retried.finished_at) - new Date(retried.created_at)).toBeGreaterThan(150)
  expect(outcomeOf(await client.run('nap-briefly', { seconds: 30, key: 'a' }))).toBe('timeout')

  // This outlasts a lease, beside a worker whose clock is off the other way and that would reap it.
  const long = client.run('nap', { seconds: 6, key: 'b' })
  await sleep(300)
  await bank.startWorker({}, clockOffBy(-minutes))
  const deposits = await times(100, () => client.run('deposit-in-order', { account_id, amount: 1 }))
  expect(tally(deposits.map(outcomeOf))).toEqual({ success: 100 })
  expect(await long).toMatchObject({ status: 'success', attempts: 1 })
  expect(await bank.value('select max(worker_id) from acta.workers')).toBe(2)

  const schedule = (await client.post('/schedules', { action: 'echo', cron: '*/2 * * * * *' })).body
  expect(Math.abs(new Date(schedule.next_run_at) - new Date(schedule.created_at))).toBeLessThan(2100)
  const runs = async () => (await client.get(`/executions?parent_id=${schedule.schedule_id}`)).body.items
  await eventually(async () => (await runs()).length).toBeGreaterThan(1)
  const ticks = (await runs()).map(({ created_at }) =>
    Math.floor((new Date(created_at) - new Date(schedule.next_run_at)) / 2000),
  )
  expect(ticks.slice(-2)).toEqual([1, 0])

  const misdated = `select count(*)::integer from acta.action_executions
    where not ($1 <= created_at and created_at <= finished_at and started_at between $1 and finished_at and finished_at <= now())`
  expect(await bank.value(misdated, [began])).toBe(0)
})
