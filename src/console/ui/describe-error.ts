import { RefusedError } from '../../client/index.ts'

export function describeError(error: Error): string {
  if (error instanceof RefusedError) return error.problem.detail
  // Each browser words a failed fetch in its own way.
  return error instanceof TypeError && /fetch|network|load failed/i.test(error.message)
    ? 'The server cannot be reached.'
    : error.message
}
