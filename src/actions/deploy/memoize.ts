/** Hundreds of actions ask the catalog the same few questions. A failure is remembered too. */
export function memoize<Args extends unknown[], Result>(
  compute: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  const results = new Map<string, Promise<Result>>()
  return (...args) => {
    const key = JSON.stringify(args)
    const result = results.get(key) ?? compute(...args)
    results.set(key, result)
    return result
  }
}
