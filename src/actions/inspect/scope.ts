import { either, external, type Value } from './values.ts'

export class Scope {
  readonly #parent: Scope | undefined
  readonly #names = new Map<string, Value>()
  /** A `function` scope takes `var`. A `branch` may or may not run. */
  readonly #kind: 'function' | 'block' | 'branch'

  constructor(kind: 'function' | 'block' | 'branch', parent?: Scope) {
    this.#kind = kind
    this.#parent = parent
  }

  get(name: string): Value {
    return this.#names.get(name) ?? this.#parent?.get(name) ?? external(name)
  }

  declare(name: string, value: Value): void {
    this.#names.set(name, value)
  }

  /** Where an assignment is not sure to run, the name keeps its old value as a possibility. */
  assign(name: string, value: Value, isSure = true): void {
    const old = this.#names.get(name)
    if (old) this.#names.set(name, isSure ? value : either([old, value]))
    else this.#parent?.assign(name, value, isSure && this.#kind === 'block')
  }

  get isModule(): boolean {
    return !this.#parent
  }

  get enclosingFunction(): Scope {
    return this.#kind === 'function' || !this.#parent ? this : this.#parent.enclosingFunction
  }
}
