import { z } from 'zod'
import { UserError } from '../../base/user-error.ts'
import { suggest } from './suggest.ts'

/**
 * A place in an input or output schema. It is read from Zod and not from the stored JSON Schema,
 * where `z.int32()` looks the same as a `z.int()` with bounds.
 */
export interface Field {
  /** What it may be, without wrappers and null. More than one for a union. */
  options: z.core.$ZodType[]
  optional: boolean
  nullable: boolean
  /** The type named by `.meta({ pg })`. */
  pg?: string
  fallback?: unknown
}

export function fieldOf(...schemas: z.core.$ZodType[]): Field {
  const field: Field = { options: [], optional: false, nullable: false }
  const seen = new Set<z.core.$ZodType>()
  const visit = (schema: z.core.$ZodType): void => {
    if (seen.has(schema)) return
    seen.add(schema)
    const pg = z.globalRegistry.get(schema)?.pg
    if (typeof pg === 'string') field.pg ??= pg
    const def = definitionOf(schema)
    if (def.type === 'optional') field.optional = true
    if (def.type === 'nullable' || def.type === 'null') field.nullable = true
    if (def.type === 'default' || def.type === 'prefault') field.fallback ??= def.defaultValue
    if ('innerType' in def) visit(def.innerType)
    else if (def.type === 'lazy') visit((schema as z.core.$ZodLazy)._zod.innerType)
    else if (def.type === 'pipe') visit(def.in)
    else if (def.type === 'union') def.options.forEach(visit)
    else if (def.type === 'intersection') [def.left, def.right].forEach(visit)
    else if (def.type !== 'null') field.options.push(schema)
  }
  schemas.forEach(visit)
  return field
}

const definitionOf = (schema: z.core.$ZodType): z.core.$ZodTypes['_zod']['def'] => (schema as z.core.$ZodTypes)._zod.def

export const isIndex = (key: string): boolean => /^\d{1,9}$/.test(key)

export function fieldNames({ options }: Field): string[] {
  return [...new Set(options.map(definitionOf).flatMap((def) => (def.type === 'object' ? Object.keys(def.shape) : [])))]
}

export const isList = ({ options }: Field): boolean =>
  options.length > 0 && options.every((option) => ['array', 'tuple'].includes(definitionOf(option).type))

export function member(parent: Field, key: string): Field | undefined {
  const found = parent.options.flatMap((option) => memberOfOption(option, key) ?? [])
  if (found.length === 0) return undefined
  const field = fieldOf(...found)
  const parentMayLack = parent.optional || parent.nullable || found.length < parent.options.length
  return { ...field, optional: field.optional || parentMayLack }
}

function memberOfOption(option: z.core.$ZodType, key: string): z.core.$ZodType | undefined {
  const def = definitionOf(option)
  switch (def.type) {
    case 'object':
      if (Object.hasOwn(def.shape, key)) return def.shape[key]
      return def.catchall && definitionOf(def.catchall).type !== 'never' ? z.optional(def.catchall) : undefined
    case 'record':
      return z.optional(def.valueType)
    case 'array':
      return isIndex(key) ? z.optional(def.element) : undefined
    case 'tuple':
      return isIndex(key) ? (def.items[Number(key)] ?? (def.rest ? z.optional(def.rest) : undefined)) : undefined
    case 'any':
    case 'unknown':
      return z.optional(option)
    default:
      return undefined
  }
}

export function requireMember(parent: Field, key: string, label: string): Field {
  const field = member(parent, key)
  if (field) return field
  const advice = isList(parent)
    ? 'Work on a list in SQL, with unnest() or jsonb_to_recordset().'
    : parent.options.some((option) => definitionOf(option).type === 'object')
      ? suggest(key, fieldNames(parent))
      : 'Its value is not known at deploy, so work on it in SQL.'
  throw new UserError(`${label} has no field "${key}". ${advice}`)
}

const stringTypes: Record<string, string> = { uuid: 'uuid', guid: 'uuid', date: 'date', datetime: 'timestamptz' }
const numberTypes: Record<string, string> = { int32: 'integer', uint32: 'bigint', safeint: 'bigint' }

/** The SQL type that the field is read as. */
export function sqlTypeOf(field: Field, inList = false): string {
  if (field.pg) return field.pg
  const types = new Set(field.options.flatMap((option) => typesOfOption(option, inList)))
  const within = (...family: string[]): boolean => types.size > 0 && [...types].every((type) => family.includes(type))
  if (types.size === 1) return [...types][0] as string
  if (within('integer', 'bigint')) return 'bigint'
  if (within('integer', 'bigint', 'numeric')) return 'numeric'
  return within('text', ...Object.values(stringTypes)) ? 'text' : 'jsonb'
}

function typesOfOption(option: z.core.$ZodType, inList: boolean): string[] {
  const def = definitionOf(option)
  const format = String((option as { format?: unknown }).format)
  switch (def.type) {
    case 'string':
    case 'template_literal':
      return [stringTypes[format] ?? 'text']
    case 'number':
      return [numberTypes[format] ?? 'numeric']
    case 'boolean':
      return ['boolean']
    case 'enum':
    case 'literal':
      return [...(option._zod.values ?? [])].flatMap((value) => (value === null ? [] : typeOfConstant(value)))
    case 'array': {
      const item = inList ? 'jsonb' : sqlTypeOf(fieldOf(def.element), true)
      return [item === 'jsonb' ? item : `${item}[]`]
    }
    default:
      return ['jsonb']
  }
}

export function typeOfConstant(value: unknown): string {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'bigint' : 'numeric'
  return typeof value === 'boolean' ? 'boolean' : 'text'
}

/** True for `z.json()`, `z.unknown()` and the like, where JSON's null is a value and not the lack of one. */
export function holdsAnyJson({ options }: Field): boolean {
  const types = options.map((option) => definitionOf(option).type)
  return types.includes('any') || types.includes('unknown') || (types.includes('record') && types.includes('string'))
}
