import { branchesOf, jsonTypeOf, resolveRef, type SchemaNode } from '../actions/schema/schema-node.ts'

/** The schemas, among a node's alternatives, that could describe an object or an array. */
function shapesOf(node: SchemaNode, root: SchemaNode): SchemaNode[] {
  if (node.$ref) return shapesOf(resolveRef(node.$ref, root), root)
  return (branchesOf(node) ?? node.allOf)?.flatMap((branch) => shapesOf(branch, root)) ?? [node]
}

/** A union's branch is ruled out by a constant field, such as a discriminator, that the value contradicts. */
function fits({ properties = {} }: SchemaNode, value: object): boolean {
  return Object.entries(properties).every(
    ([key, field]) =>
      field.const === undefined || !Object.hasOwn(value, key) || Reflect.get(value, key) === field.const,
  )
}

/** Leaves out the fields that would be refused as unknown. An outside service adds fields to its replies as it likes. */
export function keepDeclared(value: unknown, root: SchemaNode, nodes: SchemaNode[] = [root]): unknown {
  if (typeof value !== 'object' || value === null) return value
  const shapes = nodes
    .flatMap((node) => shapesOf(node, root))
    .filter((shape) => [shape.type ?? jsonTypeOf(value)].flat().includes(jsonTypeOf(value)) && fits(shape, value))
  if (shapes.length === 0) return value
  if (Array.isArray(value)) {
    const nodesAt = (at: number): SchemaNode[] => shapes.map((shape) => shape.prefixItems?.[at] ?? (shape.items || {}))
    return value.map((item, at) => keepDeclared(item, root, nodesAt(at)))
  }
  const kept = Object.entries(value).flatMap(([key, item]) => {
    const fields = shapes.flatMap(({ properties = {}, additionalProperties = {} }) =>
      Object.hasOwn(properties, key) ? (properties[key] as SchemaNode) : additionalProperties || [],
    )
    return fields.length > 0 ? [[key, keepDeclared(item, root, fields)]] : []
  })
  return Object.fromEntries(kept)
}
