import { closest } from 'fastest-levenshtein'

/** The sentence that follows "there is no such name". */
export function suggest(name: string, known: readonly string[]): string {
  return known.length === 0 ? 'It has no fields.' : `Did you mean "${closest(name, known)}"?`
}
