import { z } from 'zod'
import type { Catalog } from '../actions/catalog.ts'
import { ActaError, invalidInput } from '../base/errors.ts'
import { text } from '../base/fields.ts'
import { isUnavailable } from '../db/faults.ts'
import type { Caller } from '../identity/caller.ts'
import { type Engine, followSubmitted, submitAndWait } from './execute.ts'
import { type Execution, executionErrorSchema, executionSchema } from './execution.ts'
import { type Gate, gateFor, refusalFor } from './gate.ts'
import { type CallOptions, type NewExecution, prepare } from './prepare.ts'
import { submitAtomic } from './submit.ts'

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

interface Call {
  row: NewExecution
  gate: Gate | undefined
}

/** Their names together must fit one index entry. */
const mostAtomicActions = 32

export async function executeBatch(
  engine: Engine,
  catalog: Catalog,
  request: BatchRequest,
  caller: Caller,
): Promise<Batch> {
  // All are prepared before any is submitted, so that they are accepted in order.
  const calls = await Promise.all(
    request.items.map(async ({ action: name, input, idempotency_key }, index): Promise<Call | ActaError> => {
      try {
        const action = await catalog.find(name, caller)
        const row = prepare(action, input, caller, request)
        const key = idempotency_key ?? (request.idempotency_key && `${request.idempotency_key}\0${index}`)
        return { row, gate: gateFor(action, row, key, caller) }
      } catch (error) {
        if (error instanceof ActaError) return error
        throw error
      }
    }),
  )
  if (request.atomic) return { items: await executeAtomic(engine, calls, request) }

  const results = await Promise.allSettled(
    calls.map((call) =>
      call instanceof ActaError ? Promise.reject(call) : submitAndWait(engine, call.row, call.gate, request.wait),
    ),
  )
  return {
    items: results.map((result, index) =>
      result.status === 'fulfilled' ? result.value : refused(request.items[index]?.action ?? '', result.reason),
    ),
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
  prepared: (Call | ActaError)[],
  request: BatchRequest,
): Promise<Execution[]> {
  const { wait = 0 } = request
  const calls = prepared.map((call, item) => {
    if (call instanceof ActaError) throw naming(item, call)
    if (wait > 0) call.row.reply_to = engine.waiters.channel
    return call
  })
  if (request.run_at) throw invalidInput([{ path: 'run_at', message: 'An atomic batch cannot be delayed.' }])
  if (new Set(calls.map(({ row }) => row.action)).size > mostAtomicActions) {
    throw invalidInput([{ path: 'items', message: `An atomic batch can use ${mostAtomicActions} different actions.` }])
  }

  const answers = await submitAtomic(engine.database, calls)
  for (const [item, { verdict, retry_after }] of answers.entries()) {
    if (verdict !== 'accepted' && verdict !== 'replayed') throw naming(item, refusalFor(verdict, retry_after))
  }
  const replayed = answers.findIndex(({ verdict }) => verdict === 'replayed')
  if (replayed >= 0 && answers.some(({ verdict }) => verdict === 'accepted')) {
    const message = 'Its idempotency key is in use and others are not, so the batch can neither run nor be replayed.'
    throw naming(replayed, new ActaError('idempotency_mismatch', message))
  }
  const batchId = answers[0]?.execution_id
  return Promise.all(
    answers.map((answer, item) => followSubmitted(engine, (calls[item] as Call).row, answer, wait, batchId)),
  )
}

function naming(item: number, { code, message, details }: ActaError): ActaError {
  const errors = details.errors?.map((issue) => ({
    ...issue,
    path: `items.${item}.input${issue.path && '.'}${issue.path}`,
  }))
  return new ActaError(code, `Item ${item}: ${message}`, { ...details, errors, item })
}
