import type { Execution, Problem } from './types.ts'

/** The API did not accept a call. */
export class RefusedError extends Error {
  override readonly name = 'RefusedError'
  readonly status: number
  readonly code: string
  readonly errors: Problem['errors']
  readonly problem: Problem

  constructor(problem: Problem) {
    const { status, code, detail, errors } = problem
    const causes = (errors ?? []).map(({ path, message }) => (path ? `${path}: ${message}` : message))
    super([`${status} ${code}: ${detail}`, ...causes.filter((cause) => !detail?.includes(cause))].join('\n'))
    this.status = status
    this.code = code
    this.errors = errors
    this.problem = problem
  }
}

/** The action may have run, or may still. Repeating the call with `idempotencyKey` is safe, and yields its outcome. */
export class OutcomeUnknownError extends Error {
  override readonly name = 'OutcomeUnknownError'
  readonly idempotencyKey: string
  /** Present if the API is known to have accepted the call. */
  readonly executionId: string | undefined

  constructor(idempotencyKey: string, executionId: string | undefined, cause: unknown) {
    const reason = cause instanceof Error ? cause.message : String(cause)
    super(`The outcome is unknown (${reason}). Repeat the call with the idempotency key ${idempotencyKey}.`, { cause })
    this.idempotencyKey = idempotencyKey
    this.executionId = executionId
  }
}

/** An execution failed, was cancelled, or has not finished. */
export class NotSucceededError extends Error {
  override readonly name = 'NotSucceededError'
  readonly execution: Execution

  constructor(execution: Execution) {
    const { action, execution_id, status, error } = execution
    const outcome = error ? `did not succeed. ${error.code}: ${error.message}` : `has not finished: it is ${status}.`
    super(`Execution ${execution_id} of ${action} ${outcome}`)
    this.execution = execution
  }
}
