import { createHash } from 'node:crypto'
import { expect, test } from 'vitest'
import { checks, findViolations } from './checks.ts'
import { faultKinds, planFaults } from './faults.ts'
import { createRandom } from './random.ts'
import { planCalls } from './workload.ts'

const hash = (paid) => createHash('sha256').update(`{"paid": ${paid}, "step": "paying"}`).digest('hex')

/** Account 1 pays 30, then 50, in one stream. A third transfer is refused. */
function soundRun() {
  const calls = [30, 50, 40].map((amount, ref) => ({ input: { ref, payer: 1, payee: 2, amount, stream: 1 } }))
  const outcomes = [
    { status: 'success', output: { balance: 70 }, error: null },
    { status: 'success', output: { balance: 20 }, error: null },
    { status: 'failed', output: null, error: { code: 'precondition_failed', precondition: 'covered' } },
  ]
  const executions = calls.map(({ input }, ref) => ({
    ...outcomes[ref],
    execution_id: `e${ref}`,
    action: 'transfer-in-order',
    seq: ref,
    attempts: 1,
    finished_at: `2030-01-01T00:00:0${ref}Z`,
    input: { ...input },
  }))
  const transition = (version, from_hash, paid) => {
    const patch = { step: 'paying', paid }
    return { state_key: 'payer-1', version, execution_id: `e${version - 1}`, patch, from_hash, to_hash: hash(paid) }
  }
  return {
    calls,
    executions,
    openingBalance: 100,
    deaths: [],
    journal: executions.flatMap((execution, ref) => [
      { ref, sent: true },
      { ref, http: 503, problem: 'unavailable' },
      { ref, http: 202, execution: { execution_id: execution.execution_id, status: 'pending' } },
      { ref, http: 200, execution: structuredClone(execution) },
    ]),
    accounts: [20, 180].map((balance, index) => ({ id: index + 1, balance })),
    ledger: executions.slice(0, 2).map(({ execution_id, input }) => ({ execution_id, ...input })),
    transitions: [transition(1, null, 30), transition(2, hash(30), 80)],
    states: [{ state_key: 'payer-1', version: 2, state_data: { step: 'paying', paid: 80 }, state_hash: hash(80) }],
  }
}

const change = (table, index, fields) => (run) => Object.assign(run[table].at(index), fields)
const add = (table, row) => (run) => run[table].push({ ...run[table][0], ...row })

const damage = {
  money: {
    'the accounts hold 201': change('accounts', 0, { balance: 21 }),
    'overdrew account 1 to -10': add('ledger', { execution_id: 'e2', ref: 2 }),
    'reported a balance of 50': change('executions', 1, { output: { balance: 50 } }),
    'account 1 holds 20, and the ledger gives 70': (run) => run.ledger.pop(),
  },
  nothingLost: {
    'accepted as e2, which is gone': (run) => run.executions.pop(),
    'is still running': change('executions', 2, { status: 'running' }),
    'has input that no client sent': (run) => run.executions[2].input.amount++,
    'succeeded without its effect': (run) => run.ledger.pop(),
  },
  nothingTwice: {
    'has 2 executions': add('executions', { execution_id: 'again' }),
    'took effect 2 times': add('ledger', {}),
    'took effect without succeeding': add('ledger', { execution_id: 'e2', ref: 2 }),
  },
  outcomesStand: {
    'answered with 2 different executions': change('journal', 2, { execution: { execution_id: 'other' } }),
    'transfer 2 was reported as': change('executions', 2, { status: 'success' }),
    'transfer 1 was reported as': change('executions', 1, { output: { balance: 21 } }),
    'transfer 0 was reported as': change('executions', 0, { finished_at: '2030-01-01T00:00:00.5Z' }),
  },
  orderHeld: {
    'accepted before 1 was sent, and took effect after it': (run) => run.ledger.reverse(),
    'accepted before 2 was sent, and finished after it': change('executions', 2, { finished_at: '2029' }),
    'was queued before 0': change('executions', 0, { seq: 9 }),
  },
  chainsWhole: {
    'goes from version 0 to 2': (run) => run.transitions.shift(),
    'does not start from the hash before it': change('transitions', 1, { from_hash: hash(0) }),
    'does not match its hash': change('transitions', 0, { patch: { step: 'paying', paid: 31 } }),
    'is not what its transitions give': change('states', 0, { version: 3 }),
    'one transition for each success': change('transitions', 1, { execution_id: 'e0' }),
    'says 80 was paid, and 81 was': (run) => run.executions[0].input.amount++,
  },
  serviceGiven: {
    '1 of 3 transfers got no outcome': (run) => run.journal.pop(),
    'answered 500 internal_error': change('journal', 1, { http: 500, problem: 'internal_error' }),
    'failed with {"code":"sql_error"}': change('executions', 2, { error: { code: 'sql_error' } }),
    'worker-1 ended': (run) => run.deaths.push('worker-1 ended'),
  },
}

test('a sound run has no violation', () => {
  expect(Object.values(findViolations(soundRun())).flat()).toEqual([])
})

for (const check of Object.keys(checks)) {
  test.each(Object.entries(damage[check]))(`${check} finds: %s`, (finding, spoil) => {
    const run = soundRun()
    spoil(run)
    expect(findViolations(run)[check]).toContainEqual(expect.stringContaining(finding))
  })
}

test('calls that overlap may run in either order', () => {
  const run = soundRun()
  run.journal.sort((a, b) => Number(!a.sent) - Number(!b.sent))
  run.ledger.reverse()
  Object.assign(run.executions[1], { seq: -1, finished_at: '2029' })
  expect(findViolations(run).orderHeld).toEqual([])
})

test('a seed fixes the calls and the faults, and twelve faults hold every kind', () => {
  const plan = (seed) => ({
    calls: planCalls(createRandom(seed), 50),
    faults: planFaults(createRandom(seed), 12, ['a', 'b']).map(({ kind, target }) => ({ kind, target })),
  })
  expect(plan(1)).toEqual(plan(1))
  expect(plan(1).calls).not.toEqual(plan(2).calls)
  expect(plan(1).faults).not.toEqual(plan(2).faults)
  expect(new Set(plan(1).faults.map(({ kind }) => kind))).toEqual(new Set(faultKinds))
})
