import { createHash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { isFinal } from '../../src/executions/execution.ts'

/** Besides a refusal, the only ways in which a fault may fail a transfer. */
const faultCodes = ['worker_lost', 'connection_lost', 'serialization_failure', 'timeout']

const show = JSON.stringify
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0)
const byId = (executions) => new Map(executions.map((execution) => [execution.execution_id, execution]))
const answers = (journal) => journal.filter(({ execution }) => execution)
const outcomeOf = ({ status, output, error, attempts, finished_at }) => ({
  status,
  output,
  error,
  attempts,
  finished_at,
})

function groupBy(items, keyOf) {
  const groups = new Map()
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), [])
    groups.get(keyOf(item)).push(item)
  }
  return groups
}

/** Runs the ledger again, one transfer at a time. */
function* money({ openingBalance, accounts, ledger, executions }) {
  const total = sum(accounts.map(({ balance }) => balance))
  const opening = openingBalance * accounts.length
  if (total !== opening) yield `the accounts hold ${total}, and opened with ${opening}`

  const balances = new Map(accounts.map(({ id }) => [id, openingBalance]))
  const recorded = byId(executions)
  for (const { execution_id, ref, payer, payee, amount } of ledger) {
    const left = balances.get(payer) - amount
    balances.set(payer, left).set(payee, balances.get(payee) + amount)
    if (left < 0) yield `transfer ${ref} overdrew account ${payer} to ${left}`
    const reported = recorded.get(execution_id)?.output?.balance ?? left
    if (reported !== left) yield `transfer ${ref} reported a balance of ${reported}, and the ledger gives ${left}`
  }
  for (const { id, balance } of accounts) {
    if (balance !== balances.get(id)) yield `account ${id} holds ${balance}, and the ledger gives ${balances.get(id)}`
  }
}

function* nothingLost({ calls, journal, executions, ledger }) {
  const recorded = byId(executions)
  const accepted = new Map(answers(journal).map(({ ref, execution }) => [execution.execution_id, ref]))
  for (const [id, ref] of accepted) if (!recorded.has(id)) yield `transfer ${ref} was accepted as ${id}, which is gone`

  const effects = byId(ledger)
  for (const { execution_id, status, input } of executions) {
    const { ref } = input
    if (!isFinal(status)) yield `transfer ${ref} is still ${status}`
    if (!isDeepStrictEqual(input, calls[ref]?.input)) yield `transfer ${ref} has input that no client sent`
    const moved = ['payer', 'payee', 'amount'].every((field) => effects.get(execution_id)?.[field] === input[field])
    if (status === 'success' && !moved) yield `transfer ${ref} succeeded without its effect`
  }
}

function* nothingTwice({ executions, ledger }) {
  for (const [ref, made] of groupBy(executions, ({ input }) => input.ref)) {
    if (made.length > 1) yield `transfer ${ref} has ${made.length} executions`
  }
  for (const [ref, rows] of groupBy(ledger, ({ ref }) => ref)) {
    if (rows.length > 1) yield `transfer ${ref} took effect ${rows.length} times`
  }
  const recorded = byId(executions)
  for (const { execution_id, ref } of ledger) {
    if (recorded.get(execution_id)?.status !== 'success') yield `transfer ${ref} took effect without succeeding`
  }
}

function* outcomesStand({ journal, executions }) {
  const recorded = byId(executions)
  for (const [ref, entries] of groupBy(answers(journal), ({ ref }) => ref)) {
    const told = entries.map(({ execution }) => execution)
    if (byId(told).size > 1) yield `transfer ${ref} was answered with ${byId(told).size} different executions`
    for (const execution of told.filter(({ status }) => isFinal(status))) {
      const [said, kept] = [execution, recorded.get(execution.execution_id) ?? {}].map(outcomeOf)
      if (!isDeepStrictEqual(said, kept)) yield `transfer ${ref} was reported as ${show(said)}, and is ${show(kept)}`
    }
  }
}

/** The clients know the order of two calls if one was accepted before the other was sent. `seq` orders the rest. */
function* orderHeld({ journal, executions, ledger }) {
  const sentAt = new Map()
  const acceptedAt = new Map()
  for (const [at, { ref, sent, execution }] of journal.entries()) {
    if (sent) sentAt.set(ref, at)
    if (execution && !acceptedAt.has(ref)) acceptedAt.set(ref, at)
  }
  const recorded = byId(executions)
  const orders = {
    'took effect': ledger.flatMap(({ execution_id }) => recorded.get(execution_id) ?? []),
    finished: executions
      .filter(({ finished_at }) => finished_at)
      .sort((a, b) => (a.finished_at < b.finished_at ? -1 : 1)),
  }
  for (const [verb, ordered] of Object.entries(orders)) {
    for (const [stream, members] of groupBy(ordered, ({ input }) => input.stream)) {
      if (stream === undefined) continue
      let lastSent = members[0].input.ref
      for (const [index, { seq, input }] of members.entries()) {
        const { ref } = input
        const before = members[index - 1]
        if (acceptedAt.get(ref) < sentAt.get(lastSent)) {
          yield `transfer ${ref} was accepted before ${lastSent} was sent, and ${verb} after it`
        } else if (before?.seq > seq)
          yield `transfer ${ref} was queued before ${before.input.ref}, and ${verb} after it`
        if (sentAt.get(ref) > sentAt.get(lastSent)) lastSent = ref
      }
    }
  }
}

/** As PostgreSQL prints a flat jsonb object: shorter keys first. */
function hashState(data) {
  const keys = Object.keys(data).sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
  const text = `{${keys.map((key) => `${show(key)}: ${show(data[key])}`).join(', ')}}`
  return createHash('sha256').update(text).digest('hex')
}

function* chainsWhole({ states, transitions, executions }) {
  const successes = executions.filter(({ action, status }) => action === 'transfer-in-order' && status === 'success')
  const payments = groupBy(successes, ({ input }) => `payer-${input.payer}`)
  const chains = groupBy(transitions, ({ state_key }) => state_key)
  const stored = new Map(states.map((state) => [state.state_key, state]))
  for (const key of new Set([...payments.keys(), ...chains.keys(), ...stored.keys()])) {
    const chain = chains.get(key) ?? []
    const rebuilt = { state_key: key, version: 0, state_data: {}, state_hash: null }
    for (const { version, patch, from_hash, to_hash } of chain) {
      if (version !== rebuilt.version + 1) yield `${key} goes from version ${rebuilt.version} to ${version}`
      if (from_hash !== rebuilt.state_hash) yield `${key} version ${version} does not start from the hash before it`
      Object.assign(rebuilt.state_data, patch)
      if (to_hash !== hashState(rebuilt.state_data)) yield `${key} version ${version} does not match its hash`
      Object.assign(rebuilt, { version, state_hash: to_hash })
    }
    if (!isDeepStrictEqual(stored.get(key), rebuilt)) yield `${key} is not what its transitions give`

    const paid = payments.get(key) ?? []
    const [causes, expected] = [chain, paid].map((rows) => rows.map(({ execution_id }) => execution_id).sort())
    if (!isDeepStrictEqual(causes, expected)) yield `${key} does not have one transition for each success`
    const total = sum(paid.map(({ input }) => input.amount))
    if (rebuilt.state_data.paid !== total) yield `${key} says ${rebuilt.state_data.paid} was paid, and ${total} was`
  }
}

/** Every call got an outcome, and nothing went wrong that the faults do not explain. */
function* serviceGiven({ calls, journal, executions, deaths }) {
  const told = new Set(answers(journal).flatMap(({ ref, execution }) => (isFinal(execution.status) ? ref : [])))
  if (told.size < calls.length) yield `${calls.length - told.size} of ${calls.length} transfers got no outcome`
  for (const { ref, http, problem } of journal) {
    if (problem && http !== 503) yield `transfer ${ref} was answered ${http} ${problem}`
  }
  for (const { input, error } of executions) {
    if (error && error.precondition !== 'covered' && !faultCodes.includes(error.code)) {
      yield `transfer ${input.ref} failed with ${show(error)}`
    }
  }
  yield* deaths
}

export const checks = { money, nothingLost, nothingTwice, outcomesStand, orderHeld, chainsWhole, serviceGiven }

/** Takes the plan, the clients' journal and the database's records. Returns what each check found wrong. */
export function findViolations(evidence) {
  return Object.fromEntries(Object.entries(checks).map(([name, check]) => [name, [...check(evidence)]]))
}
