import type { Ajv2020 } from 'ajv/dist/2020.js'
import { type Discriminator, discriminatorOf, typesOf } from './alternatives.ts'
import { branchesOf, type JsonType, resolveRef, type SchemaNode } from './schema-node.ts'
import { describeSchema, type Limit, requirements } from './wording.ts'

const ownKeywords = new Set(['type', 'const', 'enum', 'not', ...Object.keys(requirements)])

/** What a walk asks about the parts of one schema, each worked out once. */
export class SchemaFacts {
  readonly root: SchemaNode
  /** By the node's own keywords, not the schemas inside it: what a value should have been, or undefined if it is. */
  readonly requirement: (node: SchemaNode) => (value: unknown) => string | undefined
  readonly description: (node: SchemaNode) => string
  readonly types: (node: SchemaNode) => JsonType[]
  /** Of the union's branches that take objects. */
  readonly discriminator: (union: SchemaNode) => Discriminator | undefined
  readonly fields: (node: SchemaNode) => Map<string, SchemaNode>
  readonly defaultValue: (node: SchemaNode) => unknown

  constructor(root: SchemaNode, ajv: Ajv2020) {
    this.root = root
    this.description = once((node) => describeSchema(node, root))
    this.types = once((node) => typesOf(node, root))
    this.discriminator = once((union) => discriminatorOf(this.branchesFor(union, ['object']), root))
    this.fields = once((node) => new Map(Object.entries(node.properties ?? {})))
    this.requirement = once((node) => {
      const isValid = ajv.compile(Object.fromEntries(Object.entries(node).filter(([key]) => ownKeywords.has(key))))
      return (value) => {
        if (isValid(value)) return undefined
        const keyword = isValid.errors?.[0]?.keyword ?? ''
        return keyword in requirements ? requirements[keyword as Limit](node) : this.description(node)
      }
    })
    this.defaultValue = once((node) => {
      if ('default' in node) return node.default
      const inner = node.$ref ? [resolveRef(node.$ref, root)] : (branchesOf(node) ?? node.allOf ?? [])
      return inner.map(this.defaultValue).find((value) => value !== undefined)
    })
  }

  branchesFor(union: SchemaNode, types: JsonType[]): SchemaNode[] {
    return (branchesOf(union) ?? []).filter((branch) => this.types(branch).some((type) => types.includes(type)))
  }
}

function once<Fact>(compute: (node: SchemaNode) => Fact): (node: SchemaNode) => Fact {
  const known = new Map<SchemaNode, Fact>()
  return (node) => known.getOrInsertComputed(node, compute)
}
