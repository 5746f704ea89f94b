import { invalidInput } from '../base/errors.ts'

/** Claims are copied into each execution. */
const mostClaims = 100

export function requireFewClaims(claims: object = {}): void {
  if (Object.keys(claims).length <= mostClaims) return
  throw invalidInput([{ path: 'claims', message: `Expected at most ${mostClaims} claims.` }])
}
