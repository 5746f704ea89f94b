import { ExactNumber, isRecord, type JsonSchema } from '../base/json.ts'
import { jsonTypeOf, resolveRef, type SchemaNode, subschemas } from './schema/schema-node.ts'
import { masked, type Secrets } from './schema/secrets.ts'

/** What a schema says of one place in a value, with every branch of its unions taken together. */
class Place {
  readonly isSensitive: boolean
  readonly hasSensitiveKeys: boolean
  readonly leadsToMark: boolean
  readonly #root: SchemaNode
  readonly #nodes: SchemaNode[]
  readonly #inner = new Map<string | number | undefined, Place | undefined>()

  constructor(nodes: SchemaNode[], root: SchemaNode) {
    this.#root = root
    this.#nodes = reachable(nodes, root, sameValue)
    const keys = this.#nodes.flatMap((node) => node.propertyNames ?? [])
    this.hasSensitiveKeys = reachable(keys, root, sameValue).some(isMarked)
    this.isSensitive = this.hasSensitiveKeys || this.#nodes.some(isMarked)
    this.leadsToMark = reachable(nodes, root, (node) => [...subschemas(node)].map(([inner]) => inner)).some(isMarked)
  }

  accepts(value: unknown): boolean {
    const type = value instanceof ExactNumber ? 'number' : jsonTypeOf(value)
    return this.#nodes.some((node) => [node.type].flat().some((own) => (own === 'integer' ? 'number' : own) === type))
  }

  /** Undefined where the schema allows no such field or item. */
  at(key: string | number): Place | undefined {
    const own = (node: SchemaNode): SchemaNode | undefined => {
      if (typeof key === 'number') return node.prefixItems?.[key]
      return node.properties && Object.hasOwn(node.properties, key) ? node.properties[key] : undefined
    }
    // The keys that the schema does not name share one entry, so that no value can grow the map.
    const entry = this.#inner.has(key) || this.#nodes.some(own) ? key : typeof key === 'number' ? -1 : undefined
    if (!this.#inner.has(entry)) {
      const rest = typeof key === 'number' ? 'items' : 'additionalProperties'
      const nodes = this.#nodes.flatMap((node) => own(node) ?? (node[rest] || []))
      this.#inner.set(entry, nodes.length > 0 ? placeOf(nodes, this.#root) : undefined)
    }
    return this.#inner.get(entry)
  }
}

const isMarked = (node: SchemaNode): boolean => Boolean(node.sensitive)
const sameValue = (node: SchemaNode): SchemaNode[] => [node.allOf ?? [], node.anyOf ?? [], node.oneOf ?? []].flat()

function reachable(nodes: SchemaNode[], root: SchemaNode, next: (node: SchemaNode) => SchemaNode[]): SchemaNode[] {
  const found = new Set(nodes)
  for (const node of found) {
    for (const inner of next(node)) found.add(inner)
    if (node.$ref) found.add(resolveRef(node.$ref, root))
  }
  return [...found]
}

const places = new WeakMap<SchemaNode, Place>()

/** A place of one node is shared, which closes the loop of a recursive schema. */
function placeOf(nodes: SchemaNode[], root: SchemaNode): Place {
  const [only] = nodes
  if (!only || nodes.length > 1) return new Place(nodes, root)
  return places.getOrInsertComputed(only, () => new Place(nodes, root))
}

export function hasSensitiveField(schema: JsonSchema | null): boolean {
  return schema !== null && placeOf([schema], schema).leadsToMark
}

/** Whether the field at `path` is marked, lies within one that is, or holds one. */
export function isSensitiveAt(schema: JsonSchema | null, path: string[]): boolean {
  const reaches = (place: Place | undefined, [key, ...rest]: string[]): boolean => {
    if (!place) return false
    if (place.isSensitive || key === undefined) return place.isSensitive || place.leadsToMark
    return reaches(place.at(key), rest) || (/^\d+$/.test(key) && reaches(place.at(Number(key)), rest))
  }
  return schema !== null && reaches(placeOf([schema], schema), path)
}

export interface MaskOptions {
  /** Gets the values that were masked. */
  secrets?: Secrets
  /** Also masks what does not fit the schema, such as a misspelt field, since it may be meant for a sensitive one. */
  strict?: boolean
}

/** Masks the fields that a stored schema marks. In a union, a mark on any branch counts. `value` is never changed. */
export function maskBySchema<Value>(value: Value, schema: JsonSchema | null, options: MaskOptions = {}): Value {
  const { secrets, strict } = options
  const visit = (part: unknown, place: Place | undefined): unknown => {
    if (part === null || part === undefined || !(place?.leadsToMark ?? strict)) return part
    if (!place || place.isSensitive || (strict && !place.accepts(part))) {
      secrets?.add(part)
      if (place?.hasSensitiveKeys && isRecord(part)) secrets?.add(Object.keys(part))
      return masked
    }
    if (Array.isArray(part)) return part.map((item, at) => visit(item, place.at(at)))
    if (!isRecord(part)) return part
    return Object.fromEntries(Object.entries(part).map(([key, field]) => [key, visit(field, place.at(key))]))
  }
  return schema ? (visit(value, placeOf([schema], schema)) as Value) : value
}

/** For a value that must stay an object, such as an input: if it is sensitive as a whole, no field is left. */
export function maskObject(value: object, schema: JsonSchema | null, options?: MaskOptions): Record<string, unknown> {
  const shown = maskBySchema(value, schema, options)
  return isRecord(shown) ? shown : { [masked]: masked }
}
