import { maxIssues } from '../../base/input-issue.ts'
import { fitsDouble } from '../../base/json.ts'
import { nearestName } from '../../base/nearest.ts'
import type { SchemaFacts } from './schema-facts.ts'
import { branchesOf, jsonTypeOf, resolveRef, type SchemaNode } from './schema-node.ts'
import { describeConstants, describeValue } from './wording.ts'

type Fields = Record<string, unknown>

/** Worded only on demand, since most issues belong to branches that lose. */
interface Issue {
  path: (string | number)[]
  message: () => string
}

/** What came of reading a value as one branch of a union. */
interface Trial {
  value: unknown
  issues: Issue[]
  coercions: number
}

/** One pass over an input beside its schema. It builds a copy with defaults and numbers in place, and notes issues. */
export class InputWalk {
  issues: Issue[] = []
  private coercions = 0
  private attempts = 0
  private readonly path: (string | number)[] = []
  private readonly facts: SchemaFacts
  private state: 'valid' | 'unchecked'
  /** Without this, a recursive union would be tried once for every combination of branches above it. */
  private trials: Map<SchemaNode, Map<unknown, Trial>> | undefined

  /** Input that is known to be `valid` only needs its defaults. */
  constructor(facts: SchemaFacts, state: 'valid' | 'unchecked') {
    this.facts = facts
    this.state = state
  }

  visit(node: SchemaNode, given: unknown): unknown {
    const issuesBefore = this.issues.length
    let value = this.state === 'valid' ? given : this.checkOwnKeywords(node, given)
    if (node.$ref) value = this.visit(resolveRef(node.$ref, this.facts.root), value)
    for (const member of node.allOf ?? []) {
      if (this.issues.length === issuesBefore) value = this.visit(member, value)
    }
    if (this.issues.length > issuesBefore) return value
    if (branchesOf(node)) return this.visitUnion(node, value)
    if (node.type === 'array') return this.visitArray(node, value as unknown[])
    return node.type === 'object' ? this.visitObject(node, value as Fields) : value
  }

  private checkOwnKeywords(node: SchemaNode, value: unknown): unknown {
    const requirementFor = this.facts.requirement(node)
    let requirement = requirementFor(value)
    if (requirement && isNumeric(value) && this.facts.types(node).includes('number')) {
      this.coercions++
      requirement = requirementFor(Number(value))
      if (!requirement) return Number(value)
    }
    if (requirement) this.reportMismatch(requirement, value)
    return value
  }

  private visitArray(node: SchemaNode, items: unknown[]): unknown[] {
    return items.map((item, at) => {
      const schema = node.prefixItems?.[at] ?? node.items
      return schema && !this.isFull() ? this.visitAt(at, schema, item) : item
    })
  }

  private visitObject(node: SchemaNode, given: Fields): Fields {
    const fields = this.facts.fields(node)
    const result = { ...given }
    for (const key of Object.keys(given)) {
      if (this.isFull()) return given
      if (node.propertyNames && this.state !== 'valid') this.checkKey(key, node.propertyNames)
      const schema = fields.get(key) ?? node.additionalProperties
      if (schema) result[key] = this.visitAt(key, schema, given[key])
      if (schema === false) this.report(() => unknownField(key, fields.keys()), key)
    }
    for (const key of node.required ?? []) {
      if (Object.hasOwn(given, key)) continue
      const schema = fields.get(key) ?? (node.additionalProperties || {})
      this.report(() => `Required. Expected ${this.facts.description(schema)}.`, key)
    }
    for (const [key, schema] of fields) {
      const fallback = Object.hasOwn(given, key) ? undefined : this.facts.defaultValue(schema)
      if (fallback === undefined) continue
      result[key] = typeof fallback === 'object' ? this.visitAt(key, schema, structuredClone(fallback)) : fallback
    }
    return result
  }

  private checkKey(key: string, schema: SchemaNode): void {
    if (this.attempt(schema, key).issues.length === 0) return
    const expected = this.facts.requirement(schema)(key) ?? this.facts.description(schema)
    this.report(() => `Not an allowed key. Expected ${expected}.`, key)
  }

  private visitUnion(union: SchemaNode, value: unknown): unknown {
    const branches = this.plausibleBranches(union, value)
    if (branches.length <= 1) return branches[0] ? this.visit(branches[0], value) : value

    const trials: Trial[] = []
    for (const branch of branches) {
      const trial = this.attempt(branch, value)
      // The first exact match wins, as in Zod.
      if (union.anyOf && trial.issues.length === 0 && trial.coercions === 0) return trial.value
      trials.push(trial)
    }
    trials.sort((a, b) => a.issues.length - b.issues.length || a.coercions - b.coercions)
    const [best, next] = trials as [Trial, Trial]
    if (union.oneOf && next.issues.length === 0 && next.coercions === best.coercions) {
      this.report(() => 'Fits more than one of the allowed forms, and must fit exactly one.')
    } else if (best.issues.length > 0 && typeof value !== 'object') {
      const options = branches.map((branch) => this.facts.requirement(branch)(value))
      const limits = options.every(Boolean) && !branches.some((branch) => 'const' in branch || branch.enum)
      this.reportMismatch(limits ? [...new Set(options)].join(' or ') : this.facts.description(union), value)
    } else {
      this.issues.push(...best.issues.slice(0, maxIssues - this.issues.length))
      this.coercions += best.coercions
    }
    return best.value
  }

  /** The branches that the caller may have meant, by the value's type and tag. Reports an issue if there is none. */
  private plausibleBranches(union: SchemaNode, value: unknown): SchemaNode[] {
    const type = jsonTypeOf(value)
    const branches = this.facts.branchesFor(union, isNumeric(value) ? [type, 'number'] : [type])
    if (branches.length === 0) this.reportMismatch(this.facts.description(union), value)
    const discriminator = type === 'object' && branches.length > 1 && this.facts.discriminator(union)
    if (!discriminator) return branches

    const { key, tags } = discriminator
    const tag = (value as Fields)[key]
    const readings = isNumeric(tag) ? [tag, Number(tag)] : [tag]
    const tagged = branches.filter((_, at) => readings.some((reading) => tags[at]?.includes(reading)))
    if (tagged.length === 0) this.reportMismatch(describeConstants(tags.flat()), tag, key)
    return tagged
  }

  private attempt(branch: SchemaNode, value: unknown): Trial {
    const ordinal = ++this.attempts
    const known = this.trials?.get(branch)?.get(value)
    if (known) return known
    const { issues, coercions, state } = this
    this.issues = []
    this.coercions = 0
    this.state = 'unchecked'
    const trial = { value: this.visit(branch, value), issues: this.issues, coercions: this.coercions }
    this.issues = issues
    this.coercions = coercions
    this.state = state
    // Only trials within trials multiply, and only a container has an identity that tells where in the input it lies.
    if (this.attempts > ordinal && typeof value === 'object' && value !== null) {
      this.trials ??= new Map()
      this.trials.getOrInsertComputed(branch, () => new Map()).set(value, trial)
    }
    return trial
  }

  private visitAt(key: string | number, node: SchemaNode, value: unknown): unknown {
    this.path.push(key)
    const result = this.visit(node, value)
    this.path.pop()
    return result
  }

  private reportMismatch(expected: string, value: unknown, ...key: string[]): void {
    this.report(() => `Expected ${expected}, got ${describeValue(value)}.`, ...key)
  }

  private report(message: () => string, ...key: string[]): void {
    if (!this.isFull()) this.issues.push({ path: [...this.path, ...key], message })
  }

  private isFull(): boolean {
    return this.issues.length >= maxIssues
  }
}

function isNumeric(value: unknown): value is string {
  return typeof value === 'string' && fitsDouble(value)
}

function unknownField(key: string, known: Iterable<string>): string {
  const nearest = nearestName(key, known)
  return `Unknown field. ${nearest ? `The nearest known one is "${nearest}".` : 'None is expected.'}`
}
