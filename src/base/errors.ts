/** Every `code` that the API answers with, and its HTTP status. docs/errors.md describes each. */
export const problemStatus = {
  malformed_json: 400,
  bad_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  action_not_found: 404,
  action_removed: 410,
  body_too_large: 413,
  unsupported_media_type: 415,
  invalid_input: 422,
  idempotency_mismatch: 422,
  internal_error: 500,
  unavailable: 503,
} as const

export type ProblemCode = keyof typeof problemStatus

/** `path` is dotted, as in `items.0.price`, and empty for the whole input. */
export interface InputIssue {
  path: string
  message: string
}

/** A request that Acta refuses. */
export class ActaError extends Error {
  override readonly name: string = 'ActaError'
  readonly code: ProblemCode
  readonly errors: InputIssue[] | undefined

  constructor(code: ProblemCode, message: string, errors?: InputIssue[]) {
    super(message)
    this.code = code
    this.errors = errors
  }
}

export function invalidInput(errors: InputIssue[]): ActaError {
  const summary = errors.slice(0, 3).map(({ path, message }) => (path ? `${path}: ${message}` : message))
  return new ActaError('invalid_input', summary.join(' '), errors)
}
