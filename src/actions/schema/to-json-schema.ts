import { z } from 'zod'
import type { JsonSchema } from '../../base/json.ts'
import { UserError } from '../../base/user-error.ts'
import { typesOf } from './alternatives.ts'
import { resolveRef, type SchemaNode, subschemas } from './schema-node.ts'
import { storeString } from './store-string.ts'
import { type Io, unstorable } from './unstorable.ts'

type Schema = z.core.$ZodType

/** The JSON Schema (2020-12) that means what `schema` means. Throws a UserError where there is none. */
export function toStoredSchema(schema: z.ZodType, io: Io): JsonSchema {
  const refuse = (path: string[], fault: string): never => {
    throw new UserError(`${[io, ...path].join('.')}: ${fault}`)
  }
  const seen = new Set<Schema>()
  const collect = (part: Schema, path: string[]): void => {
    if (seen.has(part)) return
    if (!part?._zod) refuse(path, 'this is not a Zod 4 schema. Build it with the z that acta-server exports.')
    seen.add(part)
    for (const [inner, ...key] of innerSchemas(part)) collect(inner, [...path, ...key])
    const fault = unstorable(part, io)
    if (fault) refuse(path, fault)
  }
  collect(schema, [])

  const stored = convert(schema, io, refuse)
  if (io === 'input' && stored.type !== 'object') {
    refuse([], 'the input must be a z.object(). Put a union, a list or a single value in one of its fields.')
  }
  for (const [node, path] of subschemas(stored)) {
    if (node.allOf?.some(hasClosedObject)) {
      refuse(path, "the sides of this intersection would refuse each other's fields. Use a.extend(b.shape).")
    }
    if (io === 'output') allowNullWhereOptional(node, stored)
  }
  return stored
}

/** Each with the key under which its value lies, if that is another value. */
function innerSchemas(schema: Schema): [Schema, ...string[]][] {
  const definition = (schema as z.core.$ZodTypes)._zod.def
  const anyKey = (inner: Schema | null | undefined): [Schema, string][] => (inner ? [[inner, '*']] : [])
  switch (definition.type) {
    case 'object':
      return [
        ...Object.entries(definition.shape).map(([key, field]): [Schema, string] => [field, key]),
        ...anyKey(definition.catchall),
      ]
    case 'tuple':
      return [...definition.items.map((item, at): [Schema, string] => [item, `${at}`]), ...anyKey(definition.rest)]
    case 'array':
      return anyKey(definition.element)
    case 'record':
      return [definition.keyType, definition.valueType].flatMap(anyKey)
    case 'union':
      return definition.options.map((option) => [option])
    case 'intersection':
      return [[definition.left], [definition.right]]
    case 'lazy':
      return [[(schema as z.core.$ZodLazy)._zod.innerType]]
    default:
      return 'innerType' in definition ? [[definition.innerType]] : []
  }
}

/** Without ids a named schema is written out in place, so only recursion needs `$ref`. */
class MetaWithoutIds extends z.core.$ZodRegistry<Record<string, unknown>> {
  override get<S extends Schema>(schema: S): z.core.$replace<Record<string, unknown>, S> {
    const { id: _id, ...meta } = z.globalRegistry.get(schema) ?? {}
    return meta as z.core.$replace<Record<string, unknown>, S>
  }
}

function convert(schema: z.ZodType, io: Io, refuse: (path: string[], fault: string) => never): SchemaNode {
  const utf16Patterns = new Set<string>()
  const converted = z.toJSONSchema(schema, {
    io,
    metadata: new MetaWithoutIds(),
    unrepresentable: ({ path, message }) => {
      const fields = path.filter((_, at) => path[at - 1] === 'properties').map(String)
      return refuse(fields, `${message}. Leave it out.`)
    },
    override: ({ zodSchema, jsonSchema }) => {
      const definition = zodSchema._zod.def
      // Zod would strip unknown fields. Beside a bare $ref there are no fields to compare with.
      if (definition.type === 'object' && !definition.catchall && jsonSchema.properties) {
        jsonSchema.additionalProperties = false
      }
      // To OpenAPI, readOnly means a field that callers must not send.
      if (definition.type === 'readonly') delete jsonSchema.readOnly
      if (definition.type === 'string' || definition.type === 'template_literal') {
        for (const source of storeString(zodSchema, jsonSchema as SchemaNode, io)) utf16Patterns.add(source)
      }
    },
  }) as SchemaNode

  // Clients look for the fields at the root, also where the root is recursive.
  const { $ref, ...root } = converted
  return {
    ...($ref && structuredClone(resolveRef($ref, root))),
    ...root,
    ...(utf16Patterns.size > 0 && { 'x-utf16-patterns': [...utf16Patterns].sort() }),
  }
}

/** Zod merges an intersection of plain objects into one. What it leaves as `allOf` is closed side by side. */
function hasClosedObject(member: SchemaNode): boolean {
  return [...subschemas(member)].some(([node]) => node.additionalProperties === false || node.$ref)
}

/** SQL gives null for a missing value, and a client that checks the output must expect that. */
function allowNullWhereOptional({ properties = {}, required }: SchemaNode, root: SchemaNode): void {
  for (const [key, field] of Object.entries(properties)) {
    if (required?.includes(key) || typesOf(field, root).includes('null')) continue
    properties[key] = { anyOf: [field, { type: 'null' }] }
  }
}
