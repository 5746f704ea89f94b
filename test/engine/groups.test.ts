import * as fc from 'fast-check'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { createLogger, FaultLog } from '../../src/base/log.ts'
import { Listener } from '../../src/db/listener.ts'
import { SlowActions } from '../../src/worker/slow-actions.ts'
import { Worker } from '../../src/worker/worker.ts'
import { eventually, openBank, outcomeOf, times } from '../support/bank.ts'

let bank
beforeAll(async () => {
  bank = await openBank()
})
afterAll(() => bank.close())

/** Queues the calls in order with no worker running, then drains them with groups of the given size. */
async function drain(calls, groupSize) {
  const ids = []
  for (const [action, input, client = bank] of calls) ids.push(await client.submit(action, input))
  const log = createLogger('worker', 'silent')
  const faults = new FaultLog(log)
  const listener = new Listener(bank.url, bank.database, faults)
  const worker = new Worker({ database: bank.database, listener, log, faults, groupSize, slots: 1 })
  await worker.start()
  await eventually(() => bank.value('select count(*)::integer from acta.execution_queue')).toBe(0)
  await worker.stop(0)
  const rows = await bank.query(
    `select status, error, output, attempts, alone, xmin::text as transaction
     from acta.execution_log where execution_id = any ($1) order by seq`,
    [ids],
  )
  expect(rows).toHaveLength(calls.length)
  return rows
}

describe('a group behaves like its members run one at a time', () => {
  const movement = fc.record({ account_id: fc.integer({ min: 1, max: 3 }), amount: fc.integer({ min: 1, max: 60 }) })
  // None has an order key: later work may pass a key's blocked successor, so the order would differ.
  const call = fc.oneof(
    { weight: 6, arbitrary: fc.tuple(fc.constantFrom('deposit', 'withdraw', 'overdraw'), movement) },
    {
      weight: 2,
      arbitrary: fc.tuple(
        fc.constant('book'),
        fc.record({ room: fc.constantFrom('a', 'attic'), guest: fc.constantFrom('', 'g') }),
      ),
    },
    {
      weight: 2,
      arbitrary: fc.tuple(fc.constantFrom('assert', 'stamp', 'orphan', 'adopt', 'meddle', 'echo'), fc.constant({})),
    },
    {
      weight: 1,
      arbitrary: fc.tuple(fc.constant('open-by-output'), fc.record({ counter: fc.constantFrom('x', 'y') })),
    },
  )

  async function play(calls, groupSize) {
    await bank.query(`
      truncate accounts, ledger, bookings, stamps, parents, children, acta.agent_states, acta.state_transitions cascade;
      insert into accounts select id, 50 from generate_series(1, 3) id`)
    using isSlow = vi.spyOn(SlowActions.prototype, 'has')
    const rows = await drain(calls, groupSize)
    const data = await bank.query(`select
      (select json_agg(accounts order by id) from accounts) as accounts,
      (select json_agg(json_build_array(account_id, amount, note) order by id) from ledger) as ledger,
      (select json_agg(bookings order by room, guest) from bookings) as bookings,
      (select count(*) from stamps) as stamps, (select count(*) from children) as children,
      (select json_agg(json_build_array(state_key, version, state_hash) order by state_key) from acta.agent_states) as states`)
    return {
      // A stall of the machine makes a worker set an action aside, which is right but changes the order.
      inOrder: rows.every(({ alone }) => !alone) && isSlow.mock.results.every(({ value }) => !value),
      transactions: new Set(rows.map(({ transaction }) => transaction)).size,
      result: {
        data,
        outcomes: rows.map(({ status, error, output, attempts }) => ({ status, error, output, attempts })),
      },
    }
  }

  test('random mixes of succeeding, refused and failing actions end the same either way', async () => {
    const seen = new Set()
    let shared = 0
    await fc.assert(
      fc.asyncProperty(fc.array(call, { minLength: 20, maxLength: 50 }), async (calls) => {
        const alone = await play(calls, 1)
        const grouped = await play(calls, 256)
        fc.pre(alone.inOrder && grouped.inOrder)
        expect(alone.transactions).toBe(calls.length)
        expect(grouped.result).toEqual(alone.result)
        shared += calls.length - grouped.transactions
        for (const outcome of grouped.result.outcomes) seen.add(outcomeOf(outcome))
      }),
      { seed: 20270102, numRuns: 15, endOnFailure: true },
    )
    expect(shared).toBeGreaterThan(200)
    expect([...seen].sort()).toEqual([
      'constraint_violation',
      'precondition_failed',
      'raised_exception',
      'state_exists',
      'success',
    ])
  })

  test('members that would collide on now() all succeed', async () => {
    const rows = await drain(await times(5, () => ['stamp', {}]), 64)
    expect(rows.map(({ status, attempts }) => [status, attempts])).toEqual(await times(5, () => ['success', 1]))
  })

  test("a later member cannot repair an earlier one's deferred constraint", async () => {
    await bank.query('truncate parents, children')
    const rows = await drain(
      [
        ['echo', {}],
        ['orphan', {}],
        ['adopt', {}],
        ['orphan', {}],
      ],
      64,
    )
    expect(rows.map(outcomeOf)).toEqual(['success', 'constraint_violation', 'success', 'success'])
  })

  test("one member's settings reach no other", async () => {
    const globex = await bank.clientFor({ tenant: 'globex', agent: 'clerk' })
    const rows = await drain(
      [
        ['meddle', {}],
        ['echo', {}, globex],
        ['meddle', {}, globex],
        ['echo', {}],
      ],
      64,
    )
    expect(rows[1].output).toMatchObject({ tenant: 'globex', agent: 'clerk', leak: null })
    expect(rows[3].output).toMatchObject({ tenant: 'acme', agent: 'teller', leak: null })
  })

  test('a row for a missing action version at the head of the queue fails, and the rest run', async () => {
    const id = await bank.submit('echo', {})
    await bank.query('update acta.action_executions set action_id = 9999 where execution_id = $1', [id])
    expect(
      (
        await drain(
          [
            ['echo', {}],
            ['echo', {}],
          ],
          64,
        )
      ).map(outcomeOf),
    ).toEqual(['success', 'success'])
    expect(outcomeOf(await bank.outcome(id))).toBe('action_version_missing')
  })

  test('an effect that ends its own backend fails after its attempts, and its neighbours lose none', async () => {
    const rows = await drain(
      [
        ['echo', {}],
        ['end-backend', {}],
        ['echo', {}],
      ],
      64,
    )
    expect(rows.map((row) => [outcomeOf(row), row.attempts])).toEqual([
      ['success', 1],
      ['connection_lost', 3],
      ['success', 1],
    ])
  })

  test('an effect that always raises 40001 stops at a bound, and its neighbours lose no attempt', async () => {
    await bank.query('alter sequence runs restart')
    const rows = await drain(
      [
        ['echo', {}],
        ['fail', { state: '40001', runs: 1e6, account_id: 1 }],
        ['echo', {}],
      ],
      64,
    )
    expect(rows.map((row) => [outcomeOf(row), row.attempts])).toEqual([
      ['success', 1],
      ['serialization_failure', 3],
      ['success', 1],
    ])
    expect(Number(await bank.value('select last_value from runs'))).toBeLessThan(50)
  })

  test.each([
    ['23505', 'constraint_violation'],
    ['22012', 'invalid_data'],
    ['P0001', 'raised_exception'],
    ['42883', 'sql_error'],
  ])('SQLSTATE %s is not retried', async (state, code) => {
    await bank.query('alter sequence runs restart')
    const [row] = await drain([['fail', { state, runs: 1e6, account_id: 1 }]], 64)
    expect(row).toMatchObject({ attempts: 1, error: { code, sqlstate: state, message: `Failing with ${state}.` } })
    expect(await bank.value('select last_value from runs')).toBe('1')
  })
})
