import { type Field, isList, member, sqlTypeOf } from '../language/field.ts'
import { code } from './code.ts'
import { follow, type Value, variableValue } from './value.ts'

const whole = variableValue({ name: 'acta_original_output', type: 'jsonb', label: 'output' })

/** A field of the output that a rollback undoes, as a value of `type`. */
export function readOriginal(path: string[], label: string, type: string | undefined): Value {
  const stored = follow(whole, path, label)
  if (path.length === 0 && type === 'jsonb') return stored
  // jsonb_to_record is the inverse of to_jsonb for every type, arrays and composites included.
  const as = type ?? 'text'
  const record = code`jsonb_to_record(jsonb_build_object('v', ${stored.json})) original (v ${as})`
  return { ...stored, sql: code`((select original.v from ${record})::${as})`, type: as }
}

export function typeInSchema(field: Field | undefined, [key, ...rest]: string[]): string | undefined {
  if (!field || key === undefined) return field && sqlTypeOf(field)
  return key === 'length' && isList(field) ? 'integer' : typeInSchema(member(field, key), rest)
}
