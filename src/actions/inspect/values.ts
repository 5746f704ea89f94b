import type { ArrowFunctionExpression, Function as FunctionNode, Node } from 'oxc-parser'
import type { Scope } from './scope.ts'

/** What is known of a JavaScript value without running the code. Nothing is ever reported about an `unknown`. */
export type Value =
  | { kind: 'unknown' }
  /** `mayBeAbsent`: on another path or call it is an ordinary value, so code may fairly test for that. */
  | { kind: 'placeholder'; mayBeAbsent?: true }
  /** Made from the clock or by chance, at `origin`. */
  | { kind: 'frozen'; origin: Node; advice: string }
  /** From the `sql` tag or the `db` builder. */
  | { kind: 'sql' }
  | { kind: 'object'; fields: Map<string, Value> }
  /** `items` stand for all that it may hold, and are in order only as far as the source shows. */
  | { kind: 'list'; items: Value[] }
  | Closure
  /** A global or an import, by its dotted name: `Date.now`, `uuid.v4`. */
  | { kind: 'external'; name: string }

export interface Closure {
  kind: 'function'
  node: FunctionNode | ArrowFunctionExpression
  scope: Scope
}

export const unknown: Value = { kind: 'unknown' }
export const placeholder: Value = { kind: 'placeholder' }
export const external = (name: string): Value => ({ kind: 'external', name })
export const list = (items: Value[]): Value => ({ kind: 'list', items })

export const contextFields: ReadonlyMap<string, Value> = new Map([
  ...['input', 'loaded', 'state', 'caller', 'execution', 'output'].map((name) => [name, placeholder] as const),
  ['step', external('#step')],
  ['query', external('#step')],
  ['db', external('#db')],
])

/** What a callback is handed. */
export const context = (): Value => ({ kind: 'object', fields: new Map(contextFields) })

/** `key` is undefined where it is computed. */
export function memberOf(value: Value, key: string | undefined): Value {
  switch (value.kind) {
    case 'placeholder':
      return placeholder
    case 'frozen':
      return value
    case 'object':
      return key === undefined ? either([...value.fields.values()]) : (value.fields.get(key) ?? unknown)
    case 'list':
      return key === undefined ? either(value.items) : (value.items[Number(key)] ?? unknown)
    case 'external':
      return key === undefined ? unknown : external(`${value.name}.${key}`)
    default:
      return unknown
  }
}

/** A value that is one of these. */
export function either(values: Value[]): Value {
  const [first = unknown] = values
  if (values.every((value) => value === first)) return first
  if (values.some(({ kind }) => kind === 'placeholder')) return { kind: 'placeholder', mayBeAbsent: true }
  return values.find(({ kind }) => kind === 'frozen') ?? values.find(({ kind }) => kind === 'sql') ?? unknown
}

/** These values and all that they hold. */
export function contents(values: Value[]): Value[] {
  const all = new Set(values)
  for (const value of all) {
    if (value.kind === 'object') for (const field of value.fields.values()) all.add(field)
    if (value.kind === 'list') for (const item of value.items) all.add(item)
  }
  return [...all]
}

/** The result of code that cannot be followed: whatever is computed from a frozen value is frozen. */
export function derivedFrom(values: Value[]): Value {
  return contents(values).find(({ kind }) => kind === 'frozen') ?? unknown
}
