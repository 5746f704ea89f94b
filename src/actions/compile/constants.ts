import { isDate, isUint8Array } from 'node:util/types'
import { UserError } from '../../base/user-error.ts'
import { typeOfConstant } from '../language/field.ts'
import { quote } from './code.ts'
import type { Value } from './value.ts'

export function isConstant(value: unknown): boolean {
  return value === null || ['string', 'number', 'bigint', 'boolean'].includes(typeof value)
}

/** Strings and null stay untyped, like bound parameters, so that they suit an enum or a date. */
export function constantValue(value: unknown): Value {
  const literal = (sql: string, json = sql): Value => ({ sql: [sql], json: [json], isJsonb: false })
  if (value === null) return literal('null', 'null::text')
  if (typeof value === 'string') return { ...literal(quote(value), `${quote(value)}::text`), type: 'text' }
  if (typeof value === 'boolean' || typeof value === 'bigint' || Number.isFinite(value)) {
    const digits = String(value)
    return { ...literal(digits.startsWith('-') ? `(${digits})` : digits), type: typeOfConstant(value) }
  }
  if (isDate(value)) return constantValue(value.toISOString())
  if (isUint8Array(value)) return literal(`decode('${value.toHex()}', 'hex')`)
  if (value === undefined) throw new UserError('A value is undefined. Check its spelling, or write null.')
  const kind = typeof value === 'number' ? String(value) : Object.prototype.toString.call(value).slice(8, -1)
  throw new UserError(`${kind} cannot be a value in SQL. Use a placeholder, SQL, or a plain constant.`)
}

/** An untyped array literal, as the driver would bind it. */
export function arrayLiteral(items: unknown[]): string {
  const item = (value: unknown): string => (value === null ? 'NULL' : `"${String(value).replace(/["\\]/g, '\\$&')}"`)
  return quote(`{${items.map(item).join(',')}}`)
}
