import { branchesOf, type JsonType, jsonTypeOf, resolveRef, type SchemaNode } from './schema-node.ts'

const allTypes: JsonType[] = ['string', 'number', 'boolean', 'null', 'array', 'object']

/** The plain schemas that a value may match, through unions and references. */
export function alternativesOf(node: SchemaNode, root: SchemaNode): SchemaNode[] {
  if (node.$ref) return alternativesOf(resolveRef(node.$ref, root), root)
  return branchesOf(node)?.flatMap((branch) => alternativesOf(branch, root)) ?? [node]
}

export function constantsOf(node: SchemaNode): unknown[] | undefined {
  return 'const' in node ? [node.const] : node.enum
}

/** The types of which `node` may accept a value. */
export function typesOf(node: SchemaNode, root: SchemaNode): JsonType[] {
  const types = alternativesOf(node, root).flatMap((plain) => {
    if (plain.type) return [plain.type].flat().map((type) => (type === 'integer' ? 'number' : type))
    return constantsOf(plain)?.map(jsonTypeOf) ?? allTypes
  })
  return [...new Set(types)]
}

export interface Discriminator {
  key: string
  /** For each branch, the values of that field which select it. */
  tags: unknown[][]
}

/** The required field, if there is one, whose value alone tells these objects apart. */
export function discriminatorOf(branches: SchemaNode[], root: SchemaNode): Discriminator | undefined {
  const shapes = branches.map((branch) => alternativesOf(branch, root))
  const tagsOf = (shape: SchemaNode, key: string): unknown[] => {
    const field = shape.required?.includes(key) ? shape.properties?.[key] : undefined
    return field ? alternativesOf(field, root).flatMap((plain) => constantsOf(plain) ?? [undefined]) : [undefined]
  }
  for (const key of shapes[0]?.[0]?.required ?? []) {
    const tags = shapes.map((group) => [...new Set(group.flatMap((shape) => tagsOf(shape, key)))])
    const all = tags.flat()
    if (!all.includes(undefined) && new Set(all).size === all.length) return { key, tags }
  }
  return undefined
}
