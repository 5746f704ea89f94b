import type { OperationNodeSource } from 'kysely'
import { UserError } from '../../base/user-error.ts'
import { isIndex } from '../language/field.ts'
import { referenceOf, spreadPrefix } from '../language/placeholder.ts'
import type { Branch, IfStep, QueryStep, Reference } from '../language/program.ts'
import { suggest } from '../language/suggest.ts'
import { isPlainObject, isSql } from '../language/values.ts'
import { type Code, code, join, quote, type Variable } from './code.ts'
import { arrayLiteral, constantValue, isConstant } from './constants.ts'
import { renderFragment } from './fragment.ts'
import { Inputs, jsonKey, type Value, variableValue } from './inputs.ts'
import type { LiveSchema } from './live-schema.ts'
import type { QueryResult } from './results.ts'

/** PostgreSQL's functions take at most 100 arguments. */
const maxArguments = 100

export const toJsonb = ({ json, isJsonb }: Value): Code => (isJsonb ? json : code`to_jsonb(${json})`)

const jsonbValue = (json: Code): Value => ({ sql: json, type: 'jsonb', json, isJsonb: true })

/** Turns what an author gave into SQL, knowing the steps compiled so far. */
export class Scope {
  readonly inputs: Inputs
  readonly queries = new Map<QueryStep, { result: QueryResult; branch: Branch | undefined }>()
  /** The variable that remembers which way each `step.if` went. */
  readonly conditions = new Map<IfStep, Variable>()
  /** The branches around the code being compiled. */
  readonly branches: Branch[] = []

  constructor(schema: LiveSchema) {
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
    if (isSql(given)) {
      const sql = code`(${await this.fragment(given)})`
      // coalesce gives a bare 'literal' or null the type that to_jsonb needs.
      return { sql, json: code`coalesce(${sql})`, isJsonb: false }
    }
    if (Array.isArray(given)) return this.#array(given)
    return isPlainObject(given) ? this.#object(given) : constantValue(given)
  }

  async #array(given: unknown[]): Promise<Value> {
    const items: Value[] = []
    for (const item of given) items.push(await this.value(item))
    const json = concatenate(
      build(
        'array',
        items.map((item) => item.json),
      ),
    )
    if (given.some((item) => isPlainObject(item) || Array.isArray(item))) return jsonbValue(json)
    const sql = given.every(isConstant)
      ? [arrayLiteral(given)]
      : code`array[${join(
          items.map((item) => item.sql),
          ', ',
        )}]`
    return { sql, json, isJsonb: true }
  }

  async #object(given: Record<string, unknown>): Promise<Value> {
    const parts: Code[] = []
    let pairs: Code[] = []
    for (const [key, item] of Object.entries(given)) {
      const value = await this.value(item)
      if (!key.startsWith(spreadPrefix)) {
        pairs.push([quote(key)], value.json)
        continue
      }
      if (!value.isJsonb) throw new UserError(`${referenceOf(item)?.label} is not an object, so it cannot be spread.`)
      parts.push(
        ...(pairs.length > 0 ? build('object', pairs) : []),
        code`coalesce(nullif(${value.json}, 'null'), '{}')`,
      )
      pairs = []
    }
    return jsonbValue(
      concatenate(pairs.length > 0 || parts.length === 0 ? [...parts, ...build('object', pairs)] : parts),
    )
  }

  async #reference({ source, path, label }: Reference): Promise<Value> {
    if (source.kind === 'value') return this.#within(source.value, path, label)
    if (source.kind === 'input') {
      const { value, rest } = await this.inputs.read(source.field, path)
      return members(value, rest, label, true)
    }
    if (source.kind === 'argument') {
      const { name, type, initial } = source
      const declaration = initial && `${name} ${type} := ${initial};`
      return members(variableValue({ name, type, label, declaration }), path, label)
    }
    const { step } = source
    if (step.kind === 'if') return this.#choice(step, path, label)
    const query = this.queries.get(step)
    if (!query) throw new UserError(`${label} comes from another action, or from a step that runs later.`)
    const [column, ...rest] = path
    if (step.kind === 'many' && column !== undefined && column !== 'length' && !isIndex(column)) {
      throw new UserError(`${label}: this is a list of rows. Take one row with one() or maybe().`)
    }
    if (step.kind === 'many' || column === undefined)
      return members(variableValue(query.result.whole()), path, label, true)
    const escapes = query.branch !== undefined && !this.branches.includes(query.branch)
    return members(variableValue(query.result.column(column, label, escapes)), rest, label)
  }

  /** Follows `path` into what a callback returned. */
  async #within(given: unknown, path: string[], label: string): Promise<Value> {
    const reference = referenceOf(given)
    if (reference) return this.#reference({ ...reference, path: [...reference.path, ...path], label })
    const [key, ...rest] = path
    if (key === undefined) return this.value(given)
    const container = (isPlainObject(given) || Array.isArray(given) ? given : {}) as Record<string, unknown>
    const keys = Object.keys(container)
    const spread = keys.findLastIndex((name) => name.startsWith(spreadPrefix))
    if (spread > keys.indexOf(key)) {
      const fromSpread = await this.#within(container[keys[spread] as string], path, label).catch(unlessMissing)
      const others = Object.fromEntries(Object.entries(container).filter((_, index) => index !== spread))
      return fromSpread ?? this.#within(others, path, label)
    }
    if (Object.hasOwn(container, key)) return this.#within(container[key], rest, label)
    throw new UserError(`${label}: there is no field "${key}". ${suggest(key, keys)}`)
  }

  async #choice(step: IfStep, path: string[], label: string): Promise<Value> {
    const condition = this.conditions.get(step)
    if (!condition) throw new UserError(`${label} comes from another action, or from a step that runs later.`)
    const side = ({ result }: Branch): Promise<Value> => this.#within(result ?? null, path, label)
    const whenTrue = await side(step.whenTrue).catch(unlessMissing)
    const whenFalse = await (whenTrue
      ? side(step.whenFalse).catch(unlessMissing)
      : side(step.whenFalse).catch(() => side(step.whenTrue)))
    const choose = (form: (value: Value) => Code): Code =>
      code`(case ${condition} when true then ${whenTrue ? form(whenTrue) : 'null'} when false then ${whenFalse ? form(whenFalse) : 'null'} end)`
    return {
      sql: choose((value) => value.sql),
      type: whenTrue?.type ?? whenFalse?.type,
      json: choose(toJsonb),
      isJsonb: true,
    }
  }
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof UserError) return undefined
  throw error
}

function build(kind: 'object' | 'array', items: Code[]): Code[] {
  return Array.from({ length: Math.max(1, Math.ceil(items.length / maxArguments)) }, (_, index) => {
    const chunk = items.slice(index * maxArguments, (index + 1) * maxArguments)
    return code`jsonb_build_${kind}(${join(chunk, ', ')})`
  })
}

const concatenate = (parts: Code[]): Code => (parts.length === 1 ? (parts[0] as Code) : code`(${join(parts, ' || ')})`)

/** Inside JSON of no known schema, a field is text in SQL and keeps its JSON type in an output. */
function members(value: Value, [key, ...rest]: string[], label: string, isList = false): Value {
  if (key === undefined) return value
  const scalar = (sql: Code, type: string): Value => ({ sql, type, json: sql, isJsonb: false })
  let next: Value
  if (value.type?.endsWith('[]') && key === 'length') {
    next = scalar(code`cardinality(${value.sql})`, 'integer')
  } else if (value.type?.endsWith('[]') && isIndex(key)) {
    next = scalar(code`((${value.sql})[${String(Number(key) + 1)}])`, value.type.slice(0, -2))
  } else if (value.isJsonb && isList && key === 'length') {
    next = scalar(code`jsonb_array_length(${value.json})`, 'integer')
  } else if (value.isJsonb || value.type === 'json') {
    const parent = toJsonb(value)
    const field = code`${parent} ${jsonKey(key)}`
    const length = code`case jsonb_typeof(${parent}) when 'array' then to_jsonb(jsonb_array_length(${parent})) else ${field} end`
    const json = code`(${key === 'length' ? length : field})`
    next = { sql: code`(${json} #>> '{}')`, type: 'text', json, isJsonb: true }
  } else {
    throw new UserError(`${label}: a value of type ${value.type} has no field "${key}". Work on it in SQL.`)
  }
  return members(next, rest, label)
}
