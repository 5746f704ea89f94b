import type { Node } from 'oxc-parser'
import type { Findings } from './findings.ts'
import { contents, type Value } from './values.ts'

/** Finds SQL that is built and then dropped. It looks as if it ran, and nothing else would notice that it does not. */
export class UnusedSql {
  /** Each place is followed once for each call of its function. */
  readonly #left = new Map<Node, Value[]>()
  readonly #read = new Set<Value>()

  /** `value` ends at `node`, unless some code reads it by a name. */
  leave(value: Value, node: Node): void {
    const parts = (value.kind === 'list' ? value.items : [value]).filter(({ kind }) => kind === 'sql')
    if (parts.length > 0) this.#left.getOrInsert(node, []).push(...parts)
  }

  read(value: Value): void {
    for (const part of contents([value])) if (part.kind === 'sql') this.#read.add(part)
  }

  report(findings: Findings): void {
    for (const [node, parts] of this.#left) if (!parts.some((part) => this.#read.has(part))) findings.unusedSql(node)
  }
}
