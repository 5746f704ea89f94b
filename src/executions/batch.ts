import { z } from 'zod'
import { ActaError, invalidInput } from '../base/errors.ts'
import { text } from '../base/fields.ts'
import { isUnavailable } from '../db/faults.ts'
import type { Caller } from '../identity/caller.ts'
import { type Engine, replay, submitAndWait } from './execute.ts'
import { executionErrorSchema, executionSchema } from './execution.ts'
import { gateFor } from './gate.ts'
import { type CallOptions, prepare } from './prepare.ts'
import { findFirst, mayHideReplay } from './replay.ts'
import { executeAtomic, executeSaga, type Prepared } from './together.ts'

export const batchItems = z
  .array(z.object({ action: text, input: z.unknown().default({}), idempotency_key: text.optional() }))
  .min(1)
  .max(1000)

const refusedSchema = z
  .object({ status: z.literal('refused'), action: z.string(), error: executionErrorSchema })
  .meta({ id: 'RefusedItem' })

export const batchSchema = z.object({
  items: z.array(z.union([executionSchema, refusedSchema])),
  rollbacks: z.array(executionSchema).optional().describe('Of a saga that failed, last item first.'),
  rolling_back: z.boolean().optional().describe('Whether a failed saga has rollbacks still to finish.'),
})

export type Batch = z.infer<typeof batchSchema>

export interface BatchRequest extends CallOptions {
  items: z.output<typeof batchItems>
  atomic: boolean
  saga: boolean
  wait?: number
  /** Stands in for the key of each item that has none. */
  idempotency_key?: string
}

type Item = z.output<typeof batchItems>[number]

export async function executeBatch(engine: Engine, request: BatchRequest, caller: Caller): Promise<Batch> {
  const { items, idempotency_key: sharedKey, wait = 0 } = request
  const keyed = items.map((item, index) => ({ idempotency_key: sharedKey && `${sharedKey}\0${index}`, ...item }))
  // All are prepared before any is submitted, so that they are accepted in order.
  const prepared = await Promise.all(keyed.map((item) => prepareItem(engine, item, request, caller)))
  if (request.atomic && request.saga) throw invalidInput([{ path: 'saga', message: 'Choose either atomic or saga.' }])
  if (request.atomic) return { items: await executeAtomic(engine, prepared, request, caller) }
  if (request.saga) return executeSaga(engine, prepared, request, caller)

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
    return { row, gate: gateFor(action, row, item, caller), action }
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
