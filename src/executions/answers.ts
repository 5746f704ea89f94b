import { problem } from '../base/problem.ts'
import type { HttpAnswer } from '../identity/operation.ts'
import type { Batch } from './batch.ts'
import type { Execution } from './execution.ts'

export const executionAnswers = {
  200: 'It succeeded.',
  202: 'It is accepted, and not finished.',
  409: 'It failed or was cancelled.',
}

/** Only a success is 200, so a client that checks nothing but the status is still right. */
export function answerExecution(execution: Execution): HttpAnswer {
  const { status, error, execution_id } = execution
  const location = `/executions/${execution_id}`
  if (!error) return { status: status === 'success' ? 200 : 202, body: execution, location }
  const more = { precondition: error.precondition, replayed: execution.replayed, execution }
  return { status: 409, body: problem(409, error.code, error.message, more), location }
}

export function answerBatch(batch: Batch, { atomic, saga }: { atomic: boolean; saga: boolean }): HttpAnswer {
  const errors = batch.items.map(({ error }) => error)
  // In a saga, the items that were cancelled for another's failure are not the cause.
  const index = errors.findIndex((error) => error && error.code !== 'saga_failed')
  const error = errors[index]
  if (!error) return { status: batch.items.every(({ status }) => status === 'success') ? 200 : 202, body: batch }
  if (!atomic && !saga) return { status: 207, body: batch }
  if (batch.rolling_back) return { status: 202, body: batch }
  const more = { precondition: error.precondition, item: saga ? index : error.item, ...batch }
  return { status: 409, body: problem(409, error.code, error.message, more) }
}
