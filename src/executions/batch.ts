import { z } from 'zod'
import { ActaError, invalidInput } from '../base/errors.ts'
import { text } from '../base/fields.ts'
import { isUnavailable } from '../db/faults.ts'
import type { Caller } from '../identity/caller.ts'
import { accepted, awaitFinal, type Call, type Engine, replay, submitAndWait } from './execute.ts'
import { type Execution, executionErrorSchema, executionSchema } from './execution.ts'
import { gateFor, refusalFor } from './gate.ts'
import { type CallOptions, prepare } from './prepare.ts'
import { findFirst, mayHideReplay } from './replay.ts'
import { type Submitted, submitAtomic } from './submit.ts'

export const batchItems = z
  .array(z.object({ action: text, input: z.unknown().default({}), idempotency_key: text.optional() }))
  .min(1)
  .max(1000)

const refusedSchema = z
  .object({ status: z.literal('refused'), action: z.string(), error: executionErrorSchema })
  .meta({ id: 'RefusedItem' })

export const batchSchema = z.object({ items: z.array(z.union([executionSchema, refusedSchema])) })

export type Batch = z.infer<typeof batchSchema>

export interface BatchRequest extends CallOptions {
  items: z.output<typeof batchItems>
  atomic: boolean
  wait?: number
  /** Stands in for the key of each item that has none. */
  idempotency_key?: string
}

type Item = z.output<typeof batchItems>[number]

/** A call to submit, the id of the execution that a now refused call made earlier, or the refusal. */
type Prepared = Call | string | ActaError

/** Their names together must fit one index entry. */
const mostAtomicActions = 32

export async function executeBatch(engine: Engine, request: BatchRequest, caller: Caller): Promise<Batch> {
  const { items, idempotency_key: sharedKey, wait = 0 } = request
  const keyed = items.map((item, index) => ({ idempotency_key: sharedKey && `${sharedKey}\0${index}`, ...item }))
  // All are prepared before any is submitted, so that they are accepted in order.
  const prepared = await Promise.all(keyed.map((item) => prepareItem(engine, item, request, caller)))
  if (request.atomic) return { items: await executeAtomic(engine, prepared, request, caller) }

  const results = await Promise.allSettled(
    prepared.map((call) => {
      if (call instanceof ActaError) return Promise.reject(call)
      return typeof call === 'string' ? replay(engine, caller, call, wait) : submitAndWait(engine, caller, call, wait)
    }),
  )
  return {
    items: results.map((result, index) =>
      result.status === 'fulfilled' ? result.value : refused(items[index]?.action ?? '', result.reason),
    ),
  }
}

async function prepareItem(engine: Engine, item: Item, options: CallOptions, caller: Caller): Promise<Prepared> {
  try {
    const action = await engine.catalog.find(item.action, caller)
    const row = prepare(action, item.input, caller, options)
    return { row, gate: gateFor(action, row, item, caller) }
  } catch (error) {
    if (!(error instanceof ActaError)) throw error
    return (mayHideReplay(error) && (await findFirst(engine.database, caller, item.action, item))) || error
  }
}

/** Others may have been accepted, so even a lost database is one item's answer and not the whole request's. */
function refused(action: string, reason: unknown): z.infer<typeof refusedSchema> {
  const doubt = 'The database is not answering. Repeat the item with the same idempotency key.'
  const error = isUnavailable(reason) ? new ActaError('unavailable', doubt) : reason
  if (!(error instanceof ActaError)) throw error
  return { status: 'refused', action, error: { code: error.code, message: error.message, ...error.details } }
}

async function executeAtomic(
  engine: Engine,
  prepared: Prepared[],
  request: BatchRequest,
  caller: Caller,
): Promise<Execution[]> {
  const { wait = 0 } = request
  const calls = prepared.flatMap((call, item) => {
    if (call instanceof ActaError) throw naming(item, call)
    if (typeof call === 'string') return []
    if (wait > 0) call.row.reply_to = engine.waiters.channel
    return call
  })
  if (request.run_at) throw invalidInput([{ path: 'run_at', message: 'An atomic batch cannot be delayed.' }])
  if (new Set(calls.map(({ row }) => row.action)).size > mostAtomicActions) {
    throw invalidInput([{ path: 'items', message: `An atomic batch can use ${mostAtomicActions} different actions.` }])
  }

  const submitted = await submitAtomic(engine.database, calls, calls.length === prepared.length)
  const answers = prepared.map(
    (call): Submitted =>
      typeof call === 'string'
        ? { execution_id: call, verdict: 'replayed', created_at: '', retry_after: null }
        : (submitted.shift() as Submitted),
  )
  for (const [item, { verdict, retry_after }] of answers.entries()) {
    if (verdict !== 'accepted' && verdict !== 'replayed') throw naming(item, refusalFor(verdict, retry_after))
  }
  const replayed = answers.findIndex(({ verdict }) => verdict === 'replayed')
  if (replayed < 0) {
    const batchId = answers[0]?.execution_id ?? null
    const executions = calls.map(({ row }, item) => accepted(row, answers[item] as Submitted, batchId))
    return Promise.all(executions.map((execution) => awaitFinal(engine, caller.tenant_id, execution, wait, true)))
  }
  if (answers.some(({ verdict }) => verdict === 'accepted')) {
    const message = 'Its idempotency key is in use and others are not, so the batch can neither run nor be replayed.'
    throw naming(replayed, new ActaError('idempotency_mismatch', message))
  }
  return Promise.all(answers.map(({ execution_id }) => replay(engine, caller, execution_id, wait)))
}

function naming(item: number, { code, message, details }: ActaError): ActaError {
  const errors = details.errors?.map((issue) => ({
    ...issue,
    path: `items.${item}.input${issue.path && '.'}${issue.path}`,
  }))
  return new ActaError(code, `Item ${item}: ${message}`, { ...details, errors, item })
}
