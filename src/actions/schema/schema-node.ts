export type JsonType = 'string' | 'number' | 'boolean' | 'null' | 'array' | 'object'

/** The part of JSON Schema that `toStoredSchema` emits. */
export type SchemaNode = {
  $ref?: string
  $defs?: Record<string, SchemaNode>
  type?: JsonType | 'integer' | (JsonType | 'integer')[]
  const?: unknown
  enum?: unknown[]
  default?: unknown
  not?: SchemaNode
  allOf?: SchemaNode[]
  anyOf?: SchemaNode[]
  oneOf?: SchemaNode[]
  properties?: Record<string, SchemaNode>
  required?: string[]
  additionalProperties?: SchemaNode | false
  propertyNames?: SchemaNode
  prefixItems?: SchemaNode[]
  items?: SchemaNode | false
  minItems?: number
  maxItems?: number
  minLength?: number
  maxLength?: number
  pattern?: string
  format?: string
  minimum?: number
  maximum?: number
  exclusiveMinimum?: number
  exclusiveMaximum?: number
  multipleOf?: number
  /** From `.meta({ sensitive: true })`. */
  sensitive?: unknown
  /** On the root: the patterns that were written without the `u` flag and would read differently with it. */
  'x-utf16-patterns'?: string[]
}

export function resolveRef(ref: string, root: SchemaNode): SchemaNode {
  const target = ref === '#' ? root : root.$defs?.[ref.replace('#/$defs/', '')]
  if (!target) throw new Error(`The schema has no definition ${ref}.`)
  return target
}

export function readPattern(source: string, root: SchemaNode): RegExp {
  return new RegExp(source, root['x-utf16-patterns']?.includes(source) ? '' : 'u')
}

export function branchesOf(node: SchemaNode): SchemaNode[] | undefined {
  return node.anyOf ?? node.oneOf
}

/** `node` and every schema written inside it, each with the path of the field that it describes. */
export function* subschemas(node: SchemaNode, path: string[] = []): Generator<[SchemaNode, string[]]> {
  yield [node, path]
  for (const inner of [node.allOf, node.anyOf, node.oneOf, Object.values(node.$defs ?? {})].flat()) {
    if (inner) yield* subschemas(inner, path)
  }
  for (const [key, field] of Object.entries(node.properties ?? {})) yield* subschemas(field, [...path, key])
  for (const inner of [node.prefixItems, node.items, node.additionalProperties, node.propertyNames].flat()) {
    if (inner) yield* subschemas(inner, [...path, '*'])
  }
}

export function jsonTypeOf(value: unknown): JsonType {
  if (value === null || value === undefined) return 'null'
  return Array.isArray(value) ? 'array' : (typeof value as JsonType)
}
