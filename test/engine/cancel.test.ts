import { afterEach, beforeEach, describe, expect, test } from 'vitest'
import { eventually, openBank, outcomeOf, tally, times } from '../support/bank.ts'

let bank
beforeEach(async () => {
  bank = await openBank()
})
afterEach(() => bank.close())

const cancel = (id, client = bank) => client.post(`/executions/${id}/cancel`)
const retry = (id, client = bank) => client.post(`/executions/${id}/retry?wait=30`)

describe('cancel', () => {
  test('pending work never runs, its waiter is answered, and the rest of its order key goes on', async () => {
    const account_id = await bank.account()
    const waiting = bank.execute('deposit-in-order', { account_id, amount: 1 })
    await eventually(() => bank.value('select count(*)::integer from acta.execution_queue')).toBe(1)
    const head = await bank.value('select execution_id from acta.execution_queue')
    const middle = await bank.submit('deposit-in-order', { account_id, amount: 10 })
    const last = await bank.submit('deposit-in-order', { account_id, amount: 100 })
    for (const id of [middle, head, head])
      expect(await cancel(id)).toMatchObject({ status: 200, body: { status: 'cancelled' } })
    expect(await waiting).toMatchObject({ status: 409, body: { code: 'cancelled' } })
    await bank.startWorker()
    expect((await bank.outcome(last)).status).toBe('success')
    expect(await bank.balance(account_id)).toBe(100)
    expect(await cancel(last)).toMatchObject({
      status: 409,
      body: { code: 'already_finished', execution: { status: 'success' } },
    })
  })

  test('an effect that sleeps and then writes is stopped, and nothing commits', async () => {
    await bank.startWorker()
    const id = await bank.submit('nap', { seconds: 25, key: 'k' })
    await eventually(bank.sleepers).toBe(1)
    expect((await cancel(id)).body).toMatchObject({ status: 'cancelled', attempts: 1 })
    expect(await bank.sleepers()).toBe(0)
    expect((await bank.run('nap', { seconds: 0, key: 'k' })).status).toBe('success')
    expect(await bank.effectsOf(id)).toBe(0)
  })

  test('the answer says truthfully which side won a race with the commit', async () => {
    await times(2, () => bank.startWorker())
    const account_id = await bank.account()
    const winners = []
    for (let round = 0; round < 40; round++) {
      const race = async (n) => {
        const id = await (n % 2
          ? bank.submit('deposit', { account_id, amount: 1 })
          : bank.submit('nap', { seconds: 0.02, key: `${round}-${n}` }))
        await new Promise((resolve) => setTimeout(resolve, round * n))
        const { status, body } = await cancel(id)
        const expected = status === 200 ? ['cancelled', 0] : ['success', 1]
        expect([(await bank.outcome(id)).status, await bank.effectsOf(id)]).toEqual(expected)
        return body.code ?? body.status
      }
      winners.push(...(await times(4, race)))
    }
    expect(Object.keys(tally(winners)).sort()).toEqual(['already_finished', 'cancelled'])
  })

  test('only its own agent or an admin of its tenant may', async () => {
    const id = await (await bank.clientFor({ agent: 'owner' })).submit('echo', {})
    const others = [
      { agent: 'other' },
      { agent: 'auditor', scopes: ['read', 'execute'] },
      { tenant: 'globex', scopes: ['admin'] },
    ]
    const answers = await Promise.all(
      others.map(async (options) => (await cancel(id, await bank.clientFor(options))).status),
    )
    expect(answers).toEqual([404, 403, 404])
    expect((await cancel(id)).status).toBe(200)
  })

  test("revoking a key can cancel its pending work, and no other key's", async () => {
    const leaver = await bank.clientFor({ agent: 'teller' })
    await leaver.post('/executions', { atomic: true, items: await times(3, () => ({ action: 'echo' })) })
    await times(5, () => leaver.submit('count', { counter: 'c' }))
    const parent = await leaver.submit('echo', {})
    await bank.post(`/executions/${parent}/cancel`)
    await bank.query(
      "select acta.queue_unchecked('acme', 'teller', null, null, 'echo', '{}', 'chain', $1, null, 0, null)",
      [parent],
    )
    const kept = await bank.submit('count', { counter: 'c' })
    expect((await bank.acta('keys', 'revoke', leaver.key, '--cancel-pending')).code).toBe(0)
    await bank.startWorker()
    expect((await bank.outcome(kept)).output).toEqual({ total: 1 })
    expect(tally((await bank.get('/executions')).body.items.map(outcomeOf))).toEqual({ cancelled: 10, success: 1 })
  })
})

describe('retry', () => {
  test('makes one linked execution as the same agent, however often it is asked', async () => {
    await bank.startWorker()
    const account_id = await bank.account()
    const failed = await (await bank.clientFor({ agent: 'owner' })).run('withdraw', { account_id, amount: 5 })
    await bank.run('deposit', { account_id, amount: 50 })
    const answers = await times(10, () => retry(failed.execution_id))
    expect(new Set(answers.map(({ body }) => body.execution_id)).size).toBe(1)
    const { trace_id, execution_id: parent_id } = failed
    expect(answers[0].body).toMatchObject({
      status: 'success',
      origin: 'retry',
      caller_id: 'owner',
      parent_id,
      trace_id,
    })
    expect(await bank.balance(account_id)).toBe(45)
    expect(await bank.outcome(parent_id)).toEqual(failed)
    expect((await bank.get(`/executions?parent_id=${parent_id}`)).body.items).toHaveLength(1)
    expect((await retry(answers[0].body.execution_id)).body.code).toBe('not_retryable')
  })

  test("each attempt's error is kept", async () => {
    await bank.startWorker()
    const execution = await bank.run('fail', { state: '53200', runs: 99, account_id: 1 })
    const error = { code: 'insufficient_resources', message: 'Failing with 53200.' }
    expect(execution).toMatchObject({
      attempts: 3,
      error,
      attempt_errors: [
        { attempt: 1, ...error },
        { attempt: 2, ...error },
      ],
    })
    expect(await bank.outcome(execution.execution_id)).toEqual(execution)
  })
})
