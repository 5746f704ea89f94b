import { isOperationNodeSource, type OperationNodeSource } from 'kysely'
import { referenceOf } from './placeholder.ts'

/** True for the `sql` tag and the builder, but not for a bare placeholder. */
export function isSql(value: unknown): value is OperationNodeSource {
  return !referenceOf(value) && isOperationNodeSource(value)
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null || referenceOf(value)) return false
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

/** Copies a nesting of objects and arrays, replacing each piece of SQL in it. */
export function mapSql(value: unknown, replace: (sql: OperationNodeSource) => unknown): unknown {
  if (isSql(value)) return replace(value)
  if (Array.isArray(value)) return value.map((item) => mapSql(item, replace))
  if (!isPlainObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapSql(item, replace)]))
}
