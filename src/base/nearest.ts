import { distance } from 'fastest-levenshtein'

/** The known name that is spelled most like `name`, whatever its case and separators. Undefined if none is known. */
export function nearestName(name: string, known: Iterable<string>): string | undefined {
  const wanted = letters(name)
  let nearest: string | undefined
  let least = Number.POSITIVE_INFINITY
  for (const candidate of known) {
    const spelled = letters(candidate)
    // Relative to the length, or every short name would be near every other.
    const difference = distance(wanted, spelled) / Math.max(wanted.length, spelled.length, 1)
    if (difference < least) [nearest, least] = [candidate, difference]
  }
  return nearest
}

/** The cut bounds the work that a caller's name can cause. */
function letters(name: string): string {
  return name.slice(0, 100).toLowerCase().replace(/[_-]/g, '')
}
