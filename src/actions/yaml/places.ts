import type { Path } from './fault.ts'

const words = (text: string): string => `${text.replace(/[:,.]\s*/g, ' ').trim()} `.replace(/^(\w+ )\1/, '$1')

/** The compiler's errors start with a place, such as `effect, step 2` or `input.a.b`. This finds it in the document. */
export class Places {
  readonly #paths = new Map<string, Path>()

  constructor(document: unknown) {
    this.#addAll(document, [])
  }

  add(place: string, path: Path): void {
    this.#paths.set(words(place), path)
  }

  /** The longest place that `message` starts with, else the action itself. */
  find(message: string): Path {
    const text = words(message)
    const [longest = ''] = [...this.#paths.keys()]
      .filter((place) => text.startsWith(place))
      .sort((a, b) => b.length - a.length)
    return this.#paths.get(longest) ?? []
  }

  #addAll(value: unknown, path: Path): void {
    const asFields = path.join('.').replaceAll('.properties.', '.')
    this.add(asFields, path)
    if (typeof value !== 'object' || value === null) return
    for (const [key, item] of Object.entries(value)) this.#addAll(item, [...path, key])
  }
}
