import type { InputIssue } from './errors.ts'

/** Enough to mend a request in one go. Checks stop here, so a huge bad input gets a small, quick answer. */
export const maxIssues = 20

export function issueAt(path: readonly (string | number)[], message: string): InputIssue {
  return { path: path.map((key) => printable(String(key))).join('.'), message }
}

/** Shortens a caller's text and escapes what PostgreSQL could not store, so that an error can quote it. */
export function printable(text: string): string {
  const short = text.length > 100 ? `${text.slice(0, 100)}…` : text
  return short.replace(/[\0\p{Surrogate}]/gu, (unit) => JSON.stringify(unit).slice(1, -1))
}
