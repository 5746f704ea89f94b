import { UserError } from '../../base/user-error.ts'
import { isIndex } from '../language/field.ts'
import { type Code, code, join, quote, type Variable } from './code.ts'

/** A value in its two forms: as SQL takes it, and as it goes into an output or a state. */
export interface Value {
  sql: Code
  /** Unknown for an author's SQL and for most constants. */
  type?: string
  /** Any expression that to_jsonb turns into the value's JSON. */
  json: Code
  isJsonb: boolean
}

/** A field that a value does not have. One branch of a `step.if` may lack what the other gives. */
export class MissingField extends UserError {}

export function typedValue(sql: Code, type: string): Value {
  return { sql, type, json: sql, isJsonb: type === 'jsonb' }
}

export const variableValue = (variable: Variable): Value => typedValue([variable], variable.type)

export const toJsonb = ({ json, isJsonb }: Value): Code => (isJsonb ? json : code`to_jsonb(${json})`)

/** `#>` takes digits as an array's index or as an object's key. */
export function jsonKey(key: string, as: 'jsonb' | 'text' = 'jsonb'): string {
  const arrow = as === 'text' ? '>>' : '>'
  return isIndex(key) ? `#${arrow} '{${key}}'` : `-${arrow} ${quote(key)}`
}

/** PostgreSQL's functions take at most 100 arguments. */
const maxArguments = 100

/** For an object, `items` are keys and values in turn. */
export function buildJson(kind: 'object' | 'array', items: Code[]): Code {
  const chunks = Array.from({ length: Math.max(1, Math.ceil(items.length / maxArguments)) }, (_, index) => {
    const chunk = items.slice(index * maxArguments, (index + 1) * maxArguments)
    return code`jsonb_build_${kind}(${join(chunk, ', ')})`
  })
  return concatenate(chunks)
}

export function concatenate(parts: Code[]): Code {
  return parts.length === 1 ? (parts[0] as Code) : code`(${join(parts, ' || ')})`
}

/** Follows `path` into an array or into JSON. `isList`: the value is known to be a JSON array. */
export function follow(value: Value, [key, ...rest]: string[], label: string, isList = false): Value {
  if (key === undefined) return value
  if (isList && value.type === 'jsonb' && key === 'length') {
    return follow(typedValue(code`jsonb_array_length(${value.sql})`, 'integer'), rest, label)
  }
  return follow(member(value, key, label), rest, label)
}

function member(value: Value, key: string, label: string): Value {
  const { sql, type = 'unknown' } = value
  if (type.endsWith('[]') && key === 'length') return typedValue(code`cardinality(${sql})`, 'integer')
  if (type.endsWith('[]') && isIndex(key)) return typedValue(code`((${sql})[${key} + 1])`, type.slice(0, -2))
  if (type.endsWith('[]') || !(value.isJsonb || type === 'json')) {
    throw new MissingField(`${label}: a value of type ${type} has no field "${key}". Work on it in SQL.`)
  }

  // With no schema to give its type, a field is text in SQL, and keeps its JSON type in an output.
  const parent = toJsonb(value)
  const field = (as: 'jsonb' | 'text'): Code => code`(${parent} ${jsonKey(key, as)})`
  if (key !== 'length') return { sql: field('text'), type: 'text', json: field('jsonb'), isJsonb: true }
  const isArray = code`jsonb_typeof(${parent}) = 'array'`
  const json = code`(case when ${isArray} then to_jsonb(jsonb_array_length(${parent})) else ${field('jsonb')} end)`
  return { sql: code`(${json} #>> '{}')`, type: 'text', json, isJsonb: true }
}
