import { ExactNumber, isRecord } from '../../base/json.ts'

export const masked = '[masked]'

/** A shorter secret counts only as a whole word, or it would be found in most texts. */
const shortest = 4
const word = /[\p{L}\p{N}]+/gu

/** Keeps every character in its place: İ alone grows when it is lowercased. */
const fold = (text: string): string => text.replaceAll('İ', 'i').toLowerCase()

function textOf(value: unknown): string | undefined {
  if (typeof value === 'string' || typeof value === 'number') return String(value)
  return value instanceof ExactNumber ? value.digits : undefined
}

/** The values found in sensitive fields, so that their copies elsewhere can be masked too. */
export class Secrets {
  readonly #texts = new Set<string>()
  /** By a secret's first characters, so that a search takes one pass however many secrets there are. */
  readonly #lengths = new Map<string, Set<number>>()
  #hasShort = false

  get isEmpty(): boolean {
    return this.#texts.size === 0
  }

  add(value: unknown): void {
    const text = textOf(value)
    if (text === undefined) {
      for (const inner of Object.values(value ?? {})) this.add(inner)
    } else if (text !== '' && text !== masked) {
      const folded = fold(text)
      this.#texts.add(folded)
      const start = folded.slice(0, shortest)
      if (text.length < shortest) this.#hasShort = true
      else this.#lengths.getOrInsertComputed(start, () => new Set()).add(folded.length)
    }
  }

  include(other: Secrets | undefined): void {
    if (other) this.add([...other.#texts])
  }

  /** A copy of `value` with each secret masked: as a value, within a text, or within a key. */
  hide<Value>(value: Value): Value {
    return this.isEmpty ? value : (this.#hide(value) as Value)
  }

  #hide(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.#hide(item))
    if (isRecord(value)) {
      const fields = Object.entries(value).map(([key, field], at) => {
        const shown = this.#hideLong(key)
        return [shown === key ? key : `${shown} ${at}`, this.#hide(field)]
      })
      return Object.fromEntries(fields)
    }
    const text = textOf(value)
    if (text === undefined || text === masked) return value
    if (this.#texts.has(fold(text))) return masked
    if (typeof value !== 'string') return value
    const shown = this.#hideLong(value)
    return this.#hasShort ? shown.replace(word, (found) => (this.#texts.has(fold(found)) ? masked : found)) : shown
  }

  #hideLong(text: string): string {
    const folded = fold(text)
    let shown = ''
    let hiddenTo = 0
    for (let at = 0; at + shortest <= text.length; at++) {
      const lengths = this.#lengths.get(folded.slice(at, at + shortest))
      if (!lengths) continue
      for (const length of lengths) {
        const end = at + length
        if (end <= hiddenTo || end > text.length || !this.#texts.has(folded.slice(at, end))) continue
        if (at >= hiddenTo) shown += text.slice(hiddenTo, at) + masked
        hiddenTo = end
      }
    }
    return shown + text.slice(hiddenTo)
  }
}
