import { sql } from 'kysely'
import type { DeployedAction } from '../actions/catalog.ts'
import { ActaError, invalidInput } from '../base/errors.ts'
import type { Caller } from '../identity/caller.ts'
import { accepted, awaitFinal, type Call, type Engine, replay, shed } from './execute.ts'
import { type Execution, isFinal } from './execution.ts'
import { type Gate, refusalFor } from './gate.ts'
import { followRollbacks } from './rollback.ts'
import { type Submitted, submitTogether } from './submit.ts'

type PreparedCall = Call & { action: DeployedAction }

/** A call to submit, the id of the execution that a now refused call made earlier, or the refusal. */
export type Prepared = PreparedCall | string | ActaError

interface Options {
  wait?: number
  run_at?: string
}

/** Their names together must fit one index entry. */
const mostAtomicActions = 32

export async function executeAtomic(
  engine: Engine,
  prepared: Prepared[],
  { wait = 0, run_at }: Options,
  caller: Caller,
): Promise<Execution[]> {
  const calls = newCalls(prepared, run_at)
  if (new Set(calls.map(({ row }) => row.action)).size > mostAtomicActions) {
    throw invalidInput([{ path: 'items', message: `An atomic batch can use ${mostAtomicActions} different actions.` }])
  }
  if (wait > 0) for (const { row } of calls) row.reply_to = engine.waiters.channel
  const executions = await acceptAll(engine, prepared, calls, 'atomic', caller)
  return Promise.all(executions.map((execution) => follow(engine, caller, execution, wait, true)))
}

export async function executeSaga(
  engine: Engine,
  prepared: Prepared[],
  { wait = 0, run_at }: Options,
  caller: Caller,
): Promise<{ items: Execution[]; rollbacks?: Execution[]; rolling_back?: boolean }> {
  const deadline = performance.now() + wait * 1000
  const calls = newCalls(prepared, run_at)
  const item = calls.slice(0, -1).findIndex(({ action }) => !action.read_only && !action.contract.rollback)
  const message = 'In a saga, each action that writes needs a rollback, except the last.'
  const items = await acceptAll(
    engine,
    prepared,
    calls,
    'saga',
    caller,
    item < 0 ? undefined : invalidInput([{ path: `items.${item}.action`, message }]),
  )
  // One at a time, so that the answer comes as soon as an item awaits approval.
  for (const [index, execution] of items.entries()) {
    const followed = await follow(engine, caller, execution, Math.max(0, deadline - performance.now()) / 1000, false)
    items[index] = followed
    if (!isFinal(followed.status)) break
  }
  if (!items.some(({ error }) => error)) return { items }
  if (!items.every(({ status }) => isFinal(status))) return { items, rollbacks: [], rolling_back: true }
  const isLookUp = (index: number): boolean => (prepared[index] as Partial<PreparedCall>).action?.read_only === true
  const toUndo = items.filter(({ status }, index) => status === 'success' && !isLookUp(index))
  const { rollbacks, settled } = await followRollbacks(engine, caller, toUndo, deadline)
  return { items, rollbacks, rolling_back: !settled }
}

function newCalls(prepared: Prepared[], runAt: string | undefined): PreparedCall[] {
  if (runAt) throw invalidInput([{ path: 'run_at', message: 'An atomic batch or a saga cannot be delayed.' }])
  return prepared.flatMap((call, item) => {
    if (call instanceof ActaError) throw naming(item, call)
    return typeof call === 'string' ? [] : call
  })
}

/** Accepts every item, or replays every item, or refuses. */
async function acceptAll(
  engine: Engine,
  prepared: Prepared[],
  calls: Call[],
  together: 'atomic' | 'saga',
  caller: Caller,
  unlessReplayed?: ActaError,
): Promise<Execution[]> {
  // One decision for each action, or a batch larger than the room that is left would never get in.
  const oneOfEach = new Map(calls.map((call) => [call.row.action, call]))
  const overloaded = [...oneOfEach.values()].map((call) => shed(engine, call)).find(Boolean)
  const submitted = await submitTogether(
    engine.database,
    calls,
    together,
    calls.length === prepared.length && !unlessReplayed,
  )
  const answers = prepared.map(
    (call): Submitted =>
      typeof call === 'string'
        ? { execution_id: call, verdict: 'replayed', created_at: '', retry_after: null }
        : (submitted.shift() as Submitted),
  )
  for (const [item, { verdict, retry_after }] of answers.entries()) {
    if (verdict === 'backlog_full' && overloaded) throw overloaded
    if (verdict === 'backlog_full' && calls.length > (caller.backlog_limit ?? Infinity)) {
      throw neverFits(`This tenant may have ${caller.backlog_limit} unfinished executions`, calls.length)
    }
    if (verdict === 'rate_limited') throw await refusalForAll(engine, calls, item)
    if (verdict !== 'accepted' && verdict !== 'replayed') throw naming(item, refusalFor(verdict, retry_after))
  }
  const replayed = answers.findIndex(({ verdict }) => verdict === 'replayed')
  if (replayed < 0) {
    if (unlessReplayed) throw unlessReplayed
    const link = { [together === 'saga' ? 'saga_id' : 'batch_id']: answers[0]?.execution_id }
    return calls.map(({ row }, item) => ({ ...accepted(row, answers[item] as Submitted), ...link }))
  }
  if (answers.some(({ verdict }) => verdict === 'accepted')) {
    const message = 'Its idempotency key is in use and others are not, so the batch can neither run nor be replayed.'
    throw naming(replayed, new ActaError('idempotency_mismatch', message))
  }
  return Promise.all(answers.map(({ execution_id }) => replay(engine, caller, execution_id, 0)))
}

/** The refused item's own wait would make room for that item alone, and counts the items before it as if they had run. */
async function refusalForAll({ database }: Engine, calls: Call[], item: number): Promise<ActaError> {
  const wanted = new Map<string, NonNullable<Gate['rates']>[number] & { calls: number }>()
  for (const rate of calls.flatMap(({ gate }) => gate?.rates ?? [])) {
    wanted.set(rate.subject, { ...rate, calls: (wanted.get(rate.subject)?.calls ?? 0) + 1 })
  }
  const rates = [...wanted.values()]
  const tooLow = rates.find(({ calls, max }) => calls > max)
  if (tooLow) {
    const { subject, max, seconds, calls } = tooLow
    return neverFits(`The rate limit of ${subject} allows ${max} calls in ${seconds} s`, calls)
  }
  const [rate] = await database.asEngine(
    sql<{ wait: number | null }>`select acta.rate_wait(${calls[0]?.row.tenant_id}, ${JSON.stringify(rates)}) as wait`,
  )
  return naming(item, refusalFor('rate_limited', rate?.wait ?? 0))
}

/** A 429 would invite retries that cannot succeed. */
function neverFits(limit: string, calls: number): ActaError {
  return invalidInput([{ path: 'items', message: `${limit}, so ${calls} can never go together.` }])
}

function follow(
  engine: Engine,
  caller: Caller,
  execution: Execution,
  seconds: number,
  pushed: boolean,
): Promise<Execution> {
  if (!execution.replayed) return awaitFinal(engine, caller.tenant_id, execution, seconds, pushed)
  return isFinal(execution.status)
    ? Promise.resolve(execution)
    : replay(engine, caller, execution.execution_id, seconds)
}

function naming(item: number, { code, message, details }: ActaError): ActaError {
  const errors = details.errors?.map((issue) => ({
    ...issue,
    path: `items.${item}.input${issue.path && '.'}${issue.path}`,
  }))
  return new ActaError(code, `Item ${item}: ${message}`, { ...details, errors, item })
}
