import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { eventually, openBank, outcomeOf, tally, times } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
  // Small groups, so that all four workers get a share and really race.
  await times(4, () => bank.startWorker({ ACTA_GROUP_SIZE: '8' }))
})
afterAll(() => bank.close())

describe('G3: racing executions behave as if run one after another', () => {
  test.each(['withdraw', 'withdraw-slowly'])(
    '200 calls of %s for 10 from 500 give exactly 50 successes',
    async (action) => {
      const account_id = await bank.account(500)
      const executions = await times(200, () => bank.run(action, { account_id, amount: 10 }))
      expect(tally(executions.map(outcomeOf))).toEqual({ success: 50, precondition_failed: 150 })
      expect(await bank.balance(account_id)).toBe(0)
    },
  )

  test('a rule across rows holds: at most five bookings a room', async () => {
    const executions = await times(200, (n) => bank.run('book', { room: `room-${n % 10}`, guest: `guest-${n}` }))
    expect(tally(executions.map(outcomeOf))).toEqual({ success: 50, precondition_failed: 150 })
    expect(await bank.query('select distinct count(*)::integer from bookings group by room')).toEqual([{ count: 5 }])
    const workers = await bank.value(
      "select count(distinct worker_id)::integer from acta.execution_log where action = 'book'",
    )
    expect(workers).toBeGreaterThan(1)
  })

  test("an outside writer's change is seen before the precondition is decided", async () => {
    const account_id = await bank.account(100)
    const outsider = await bank.session()
    await outsider.query(`begin; update accounts set balance = 5 where id = ${account_id}`)
    const id = await bank.submit('withdraw', { account_id, amount: 50 })
    await eventually(() => bank.value("select alone and status = 'running' from acta.execution_queue")).toBe(true)
    await outsider.query('commit')
    expect(await bank.outcome(id)).toMatchObject({ error: { code: 'precondition_failed' }, attempts: 1 })
    expect(await bank.balance(account_id)).toBe(5)
  })

  test('a real deadlock is retried, at no attempt', async () => {
    const [a, b] = [await bank.account(), await bank.account()]
    const [gate, outsider] = [await bank.session(), await bank.session(bank.superuserUrl)]
    await gate.query('select pg_advisory_lock(7)')
    // The outsider never looks for a deadlock, so the action is the victim.
    await outsider.query(`set deadlock_timeout = '1 h'; begin; select from accounts where id = ${b} for update`)
    const id = await bank.submit('cross-at-gate', { first: a, second: b })
    await eventually(() =>
      bank.value(`select count(*)::integer from pg_stat_activity, acta.execution_queue
        where datname = current_database() and wait_event = 'advisory' and alone and status = 'running'`),
    ).toBe(1)
    const crossed = outsider.query(`select from accounts where id = ${a} for update; commit`)
    await eventually(() => bank.value('select cardinality(pg_blocking_pids($1))', [outsider.processID])).toBe(1)
    await gate.query('select pg_advisory_unlock(7)')
    await crossed
    expect(await bank.outcome(id)).toMatchObject({ status: 'success', attempts: 1 })
    expect([await bank.balance(a), await bank.balance(b)]).toEqual([1, 1])
  })
})

describe('G6: executions that share an order key run in the order accepted', () => {
  test('with two API processes and four workers', async () => {
    const other = await bank.startApi()
    const accounts = await times(5, () => bank.account())
    const executions = await times(400, async (n) => {
      const response = await fetch(`${n % 2 ? other.url : bank.api.url}/actions/deposit-in-order/execute?wait=45`, {
        method: 'POST',
        headers: { authorization: `Bearer ${bank.key}`, 'content-type': 'application/json' },
        body: JSON.stringify({ account_id: accounts[n % 5], amount: 1 }),
      })
      return response.json()
    })
    expect(tally(executions.map(outcomeOf))).toEqual({ success: 400 })
    for (const account of accounts) {
      const ran = await bank.query('select execution_id from ledger where account_id = $1 order by id', [account])
      const accepted = await bank.query(
        'select execution_id from acta.action_executions where order_key = $1 order by seq',
        [`account-${account}`],
      )
      expect(ran).toEqual(accepted)
    }
  })

  test('a key that an outside lock blocks holds up no other key', async () => {
    const [blocked, free] = [await bank.account(), await bank.account()]
    const outsider = await bank.session()
    await outsider.query(`begin; select from accounts where id = ${blocked} for update`)
    const held = await times(20, () => bank.submit('deposit-in-order', { account_id: blocked, amount: 1 }))
    const others = await times(20, () => bank.run('deposit-in-order', { account_id: free, amount: 1 }))
    expect(tally(others.map(outcomeOf))).toEqual({ success: 20 })
    expect(await bank.balance(blocked)).toBe(0)
    await outsider.query('commit')
    expect(tally((await Promise.all(held.map(bank.outcome))).map(outcomeOf))).toEqual({ success: 20 })
  })

  test('when one fails twice, the next of its key waits and other keys go on', async () => {
    const [account_id, other] = [await bank.account(), await bank.account()]
    const failing = await bank.submit('fail', { state: '53000', runs: 2, account_id })
    const next = await bank.submit('deposit-in-order', { account_id, amount: 1 })
    const unrelated = await bank.run('deposit-in-order', { account_id: other, amount: 1 })
    const [first, second] = [await bank.outcome(failing), await bank.outcome(next)]
    expect(first).toMatchObject({ status: 'success', attempts: 3 })
    expect(second.started_at > first.finished_at).toBe(true)
    expect(unrelated.finished_at < first.started_at).toBe(true)
    expect(await bank.effectsOf(failing)).toBe(1)
  })
})
