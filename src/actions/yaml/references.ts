import { sql } from 'kysely'
import { UserError } from '../../base/user-error.ts'
import { referenceOf } from '../language/placeholder.ts'
import { suggest } from '../language/suggest.ts'
import { isPlainObject } from '../language/values.ts'
import { Fault, type Path } from './fault.ts'

/** What references may start with at one place in an action: `input`, `loaded`, `steps` and so on. */
export type Roots = Record<string, unknown>

const referencePattern = /(?<!\\)\$\{\s*([A-Za-z_][^{}]*?)\s*\}/
const pathPattern = /^[^.[\]\s]+(\.[^.[\]\s]+|\[\d+\])*$/

function resolve(reference: string, roots: Roots): unknown {
  if (!pathPattern.test(reference)) throw new UserError('a reference only names a field. Compute in SQL, outside it.')
  let value: unknown = roots
  for (const key of reference.split(/[.[\]]+/).filter(Boolean)) {
    const parent = (typeof value === 'object' || referenceOf(value) ? (value ?? {}) : {}) as Roots
    value = parent[key]
    if (referenceOf(parent) ? referenceOf(value) : Object.hasOwn(parent, key)) continue
    const known = referenceOf(parent) ? [] : Object.keys(parent)
    throw new UserError(`there is no "${key}" here.${known.length > 0 ? ` ${suggest(key, known)}` : ''}`)
  }
  return value
}

/** The text around the references, and what they stand for. */
function split(text: string, roots: Roots, path: Path): { pieces: string[]; values: unknown[] } {
  const pieces: string[] = []
  const values: unknown[] = []
  for (const [index, part] of text.split(referencePattern).entries()) {
    if (index % 2 === 0) {
      if (/(?<!\\)\$\{\s*[A-Za-z_]/.test(part)) throw new Fault(path, 'a reference has no closing brace.')
      pieces.push(part.replaceAll('\\${', '${'))
      continue
    }
    try {
      values.push(resolve(part, roots))
    } catch (error) {
      throw error instanceof UserError ? new Fault(path, `\${${part}}: ${error.message}`) : error
    }
  }
  return { pieces, values }
}

/** What the `sql` tag would give. The compiler refuses a reference that falls inside SQL quotes. */
export function toSql(text: string | boolean, roots: Roots, path: Path): unknown {
  if (typeof text === 'boolean') return text
  const { pieces, values } = split(text, roots, path)
  return sql(Object.assign(pieces, { raw: pieces }), ...values)
}

/** A constant, a reference, text with references, `{ $sql }`, or a nesting of them. */
export function toValue(given: unknown, roots: Roots, path: Path): unknown {
  if (typeof given === 'string') return toText(given, roots, path)
  if (Array.isArray(given)) return given.map((item, index) => toValue(item, roots, [...path, index]))
  if (!isPlainObject(given)) return given
  if ('$sql' in given) {
    if (typeof given.$sql === 'string' && Object.keys(given).length === 1) return toSql(given.$sql, roots, path)
    throw new Fault([...path, '$sql'], 'must be SQL as text, and the only key of its mapping.')
  }
  const fields: Record<string, unknown> = {}
  for (const [key, item] of Object.entries(given)) {
    const value = toValue(item, roots, [...path, key])
    if (key === '$spread' && referenceOf(value)) Object.assign(fields, value)
    else if (key === '$spread') throw new Fault([...path, key], 'must be a reference to a row or an object.')
    else if (key.startsWith('$')) throw new Fault([...path, key], 'only $sql and $spread may start with $.')
    else fields[key] = value
  }
  return fields
}

function toText(text: string, roots: Roots, path: Path): unknown {
  const { pieces, values } = split(text, roots, path)
  if (values.length === 0) return pieces[0]
  if (values.length === 1 && pieces.join('') === '') return values[0]
  const parts = pieces.flatMap((piece, index) => [...(piece ? [piece] : []), ...values.slice(index, index + 1)])
  return sql`concat(${sql.join(parts.map((part) => sql`${part}`))})`
}
