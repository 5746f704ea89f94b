import type { OperationNodeSource } from 'kysely'
import type { JsonSchema } from '../../base/json.ts'
import { UserError } from '../../base/user-error.ts'
import { isIndex } from '../language/field.ts'
import { isSpread, referenceOf } from '../language/placeholder.ts'
import type { Branch, IfStep, QueryStep, Reference } from '../language/program.ts'
import { suggest } from '../language/suggest.ts'
import { isPlainObject, isSql } from '../language/values.ts'
import { isSensitiveAt } from '../sensitive.ts'
import { type Code, code, join, print, quote, type Variable, withStatement } from './code.ts'
import { arrayLiteral, constantValue, isConstant } from './constants.ts'
import { renderFragment } from './fragment.ts'
import { Inputs } from './inputs.ts'
import type { LiveSchema } from './live-schema.ts'
import { readOriginal, typeInSchema } from './original-output.ts'
import type { QueryResult } from './results.ts'
import {
  buildJson,
  concatenate,
  follow,
  MissingField,
  toJsonb,
  typedValue,
  type Value,
  variableValue,
} from './value.ts'

type DataSchemas = Record<'input' | 'original', JsonSchema | null>

/** Turns what an author gave into SQL, knowing the steps compiled so far. */
export class Scope {
  readonly inputs: Inputs
  readonly queries = new Map<QueryStep, { result: QueryResult; branch: Branch | undefined }>()
  /** The variable that remembers which way each `step.if` went. */
  readonly conditions = new Map<IfStep, Variable>()
  /** The branches around the code being compiled. */
  readonly branches: Branch[] = []
  readonly #schema: LiveSchema
  readonly #data: DataSchemas
  /** Set while a sensitive field may not be used, to say why. */
  #secrecy: string | undefined

  constructor(schema: LiveSchema, data: DataSchemas) {
    this.#data = data
    this.#schema = schema
    this.inputs = new Inputs(schema)
  }

  fragment(source: OperationNodeSource): Promise<Code> {
    return renderFragment(source, async (given) => {
      const { sql, type } = await this.value(given)
      return { sql, list: Array.isArray(given) || Boolean(type?.endsWith('[]')) }
    })
  }

  async value(given: unknown): Promise<Value> {
    const reference = referenceOf(given)
    if (reference) return this.#reference(reference)
    if (isSql(given)) return this.#expression(given)
    if (Array.isArray(given)) return this.#array(given)
    return isPlainObject(given) ? this.#object(given) : constantValue(given)
  }

  /** Refuses, with `reason`, any sensitive field that `compile` uses. */
  async withoutSensitive<Result>(reason: string, compile: () => Promise<Result>): Promise<Result> {
    this.#secrecy = reason
    try {
      return await compile()
    } finally {
      this.#secrecy = undefined
    }
  }

  async #refuseSensitive({ source, path, label }: Reference): Promise<void> {
    if ((source.kind === 'input' || source.kind === 'original') && isSensitiveAt(this.#data[source.kind], path)) {
      throw new UserError(`${label} is sensitive, and ${this.#secrecy}`)
    }
    // SQL that a callback returned has become a step, which the author does not see.
    if (source.kind === 'step' && source.step.kind !== 'if' && source.step.internal)
      await this.value(source.step.statement)
  }

  async #expression(given: OperationNodeSource): Promise<Value> {
    const sql = await this.fragment(given)
    if (/^(insert|update|delete|merge)\b/i.test(print(sql))) {
      throw withStatement('A statement that writes cannot be a value. Hand it to step.run() or step.one().', sql)
    }
    // coalesce gives a bare 'literal' or null the type that to_jsonb needs.
    return { sql: code`(${sql})`, json: code`coalesce((${sql}))`, isJsonb: false }
  }

  async #array(given: unknown[]): Promise<Value> {
    const items: Value[] = []
    for (const item of given) items.push(await this.value(item))
    const forms = (form: 'sql' | 'json'): Code[] => items.map((item) => item[form])
    const json = buildJson('array', forms('json'))
    if (given.some((item) => isPlainObject(item) || Array.isArray(item))) return typedValue(json, 'jsonb')
    const sql = given.every(isConstant) ? [arrayLiteral(given)] : code`array[${join(forms('sql'), ', ')}]`
    return { sql, json, isJsonb: true }
  }

  async #object(given: Record<string, unknown>): Promise<Value> {
    const parts: Code[] = []
    const pairs: Code[] = []
    for (const [key, item] of Object.entries(given)) {
      const value = await this.value(item)
      if (isSpread(key)) {
        if (!value.isJsonb) throw new UserError(`${referenceOf(item)?.label} is not an object, so it cannot be spread.`)
        if (pairs.length > 0) parts.push(buildJson('object', pairs.splice(0)))
        parts.push(code`coalesce(nullif(${value.json}, 'null'), '{}')`)
      } else {
        pairs.push([quote(key)], value.json)
      }
    }
    if (pairs.length > 0 || parts.length === 0) parts.push(buildJson('object', pairs))
    return typedValue(concatenate(parts), 'jsonb')
  }

  async #reference({ source, path, label }: Reference): Promise<Value> {
    if (this.#secrecy) await this.#refuseSensitive({ source, path, label })
    switch (source.kind) {
      case 'value':
        return this.#within(source.value, path, label)
      case 'input': {
        const { value, rest } = await this.inputs.read(source.field, path)
        return follow(value, rest, label, true)
      }
      case 'original': {
        const given = source.field ? undefined : await this.#within(source.result, path, label)
        const type = given ? (given.type ?? (given.isJsonb ? 'jsonb' : undefined)) : typeInSchema(source.field, path)
        return readOriginal(path, label, type && (await this.#schema.findType(type)).base)
      }
      case 'argument': {
        const { name, type, initial } = source
        const declaration = initial && `${name} ${type} := ${initial};`
        return follow(variableValue({ name, type, label, declaration }), path, label)
      }
      case 'step':
        return source.step.kind === 'if' ? this.#choice(source.step, path, label) : this.#rows(source.step, path, label)
    }
  }

  #rows(step: QueryStep, path: string[], label: string): Value {
    const { result, branch } = this.queries.get(step) ?? outOfReach(label)
    const [column, ...rest] = path
    if (column === undefined) return variableValue(result.whole())
    if (step.kind === 'many') {
      if (column === 'length' || isIndex(column)) return follow(variableValue(result.whole()), path, label, true)
      throw new UserError(`${label}: this is a list of rows. Take one row with one() or maybe().`)
    }
    const escapes = branch !== undefined && !this.branches.includes(branch)
    return follow(variableValue(result.column(column, label, escapes)), rest, label)
  }

  /** Follows `path` into what a callback returned. */
  async #within(given: unknown, path: string[], label: string): Promise<Value> {
    const reference = referenceOf(given)
    if (reference) return this.#reference({ ...reference, path: [...reference.path, ...path], label })
    const [key, ...rest] = path
    if (key === undefined) return this.value(given)
    const container = (isPlainObject(given) || Array.isArray(given) ? given : {}) as Record<string, unknown>
    const keys = Object.keys(container)
    const spread = keys.findLastIndex(isSpread)
    if (spread > keys.indexOf(key)) {
      const fromSpread = await this.#within(container[keys[spread] as string], path, label).catch(unlessMissing)
      const others = Object.fromEntries(Object.entries(container).filter((_, index) => index !== spread))
      return fromSpread ?? this.#within(others, path, label)
    }
    if (Object.hasOwn(container, key)) return this.#within(container[key], rest, label)
    throw new MissingField(`${label}: there is no field "${key}". ${suggest(key, keys)}`)
  }

  async #choice(step: IfStep, path: string[], label: string): Promise<Value> {
    const condition = this.conditions.get(step) ?? outOfReach(label)
    const side = ({ result }: Branch): Promise<Value> => this.#within(result ?? null, path, label)
    const whenTrue = await side(step.whenTrue).catch(unlessMissing)
    const whenFalse = await side(step.whenFalse).catch(unlessMissing)
    // Neither branch has the field: ask again, for the error.
    if (!whenTrue && !whenFalse) return side(step.whenTrue)
    const choose = (form: (value: Value) => Code): Code => {
      const arm = (value: Value | undefined): Code => (value ? form(value) : ['null'])
      return code`(case when ${condition} then ${arm(whenTrue)} when not ${condition} then ${arm(whenFalse)} end)`
    }
    const type = whenTrue?.type ?? whenFalse?.type
    return { sql: choose((value) => value.sql), type, json: choose(toJsonb), isJsonb: true }
  }
}

function outOfReach(label: string): never {
  throw new UserError(`${label} comes from another action, or from a step that runs later.`)
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof MissingField) return undefined
  throw error
}
