import type { Span } from 'oxc-parser'
import { advice, type Misuse, useStep } from './advice.ts'
import { contents, type Value } from './values.ts'

export interface Finding {
  line: number
  message: string
}

/** Collects findings. A helper that is called twice is still reported once. */
export class Findings {
  readonly #source: string
  readonly #found = new Map<string, Finding>()

  constructor(source: string) {
    this.#source = source
  }

  /** Reports `node` if its value is a placeholder. */
  misuse(value: Value, node: Span, misuse: Misuse): void {
    if (value.kind !== 'placeholder') return
    const name = this.#quote(node)
    const form = advice[misuse].replaceAll('$', () => `\${${name}}`)
    this.add(node, `${name} is a placeholder with no value at deploy, when callbacks run, so ${form}`)
  }

  /** Reports whatever in `value` is frozen: where it is `used`, or else where it was made. */
  frozen(value: Value, used?: Span): void {
    for (const part of contents([value])) {
      if (part.kind !== 'frozen') continue
      const made = this.#quote(part.origin)
      const subject =
        used && used !== part.origin
          ? `${this.#quote(used)} comes from ${made} on line ${this.#lineOf(part.origin)}, which`
          : made
      const fault = 'runs once, at deploy, so every execution would get the same value.'
      this.add(used ?? part.origin, `${subject} ${fault} ${part.advice}`)
    }
  }

  unusedSql(node: Span): void {
    this.add(node, `${this.#quote(node)} builds SQL that is never used, so it would do nothing. ${useStep}`)
  }

  add(at: Span, message: string): void {
    const line = this.#lineOf(at)
    this.#found.set(`${line} ${message}`, { line, message })
  }

  list(): Finding[] {
    return [...this.#found.values()].sort((a, b) => a.line - b.line)
  }

  text({ start, end }: Span): string {
    return this.#source.slice(start, end)
  }

  #quote(node: Span): string {
    const text = this.text(node).replace(/\s+/g, ' ')
    return text.length > 60 ? `${text.slice(0, 60)}…` : text
  }

  #lineOf({ start }: Span): number {
    return this.#source.slice(0, start).split(/\r\n?|\n/).length
  }
}
