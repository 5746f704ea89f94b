/** Every `code` that the API answers with, and its HTTP status. docs/errors.md describes each. */
export const problemStatus = {
  malformed_json: 400,
  bad_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  action_not_found: 404,
  request_timeout: 408,
  too_many_schedules: 409,
  already_finished: 409,
  not_retryable: 409,
  not_reversible: 409,
  not_awaiting_approval: 409,
  not_dead: 409,
  task_finished: 409,
  lease_lost: 409,
  open_subtasks: 409,
  duplicate_memory: 409,
  last_owner: 409,
  action_removed: 410,
  cursor_expired: 410,
  version_mismatch: 412,
  body_too_large: 413,
  unsupported_media_type: 415,
  invalid_input: 422,
  idempotency_mismatch: 422,
  version_required: 428,
  rate_limited: 429,
  backlog_full: 429,
  too_many_streams: 429,
  headers_too_large: 431,
  internal_error: 500,
  unavailable: 503,
} as const

export type ProblemCode = keyof typeof problemStatus

/** `path` is dotted, as in `items.0.price`, and empty for the whole input. */
export interface InputIssue {
  path: string
  message: string
}

/** What a problem holds besides its code and message. */
export interface ProblemDetails {
  errors?: InputIssue[]
  /** Whole seconds. */
  retry_after?: number
  execution?: object
  /** Which item of a batch. */
  item?: number
}

/** A request that Acta refuses. */
export class ActaError extends Error {
  override readonly name: string = 'ActaError'
  readonly code: ProblemCode
  readonly details: ProblemDetails

  constructor(code: ProblemCode, message: string, details: ProblemDetails = {}) {
    super(message)
    this.code = code
    this.details = details
  }

  get errors(): InputIssue[] | undefined {
    return this.details.errors
  }
}

export function invalidInput(errors: InputIssue[]): ActaError {
  const summary = errors.slice(0, 3).map(({ path, message }) => (path ? `${path}: ${message}` : message))
  return new ActaError('invalid_input', summary.join(' '), { errors })
}
