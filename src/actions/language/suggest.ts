import { nearestName } from '../../base/nearest.ts'

/** The sentence that follows "there is no such name". */
export function suggest(name: string, known: readonly string[]): string {
  const nearest = nearestName(name, known)
  return nearest === undefined ? 'It has no fields.' : `Did you mean "${nearest}"?`
}
