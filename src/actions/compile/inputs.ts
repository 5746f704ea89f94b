import { UserError } from '../../base/user-error.ts'
import { type Field, holdsAnyJson, isList, member, sqlTypeOf } from '../language/field.ts'
import { type Block, code, quote, raise, type Variable, when } from './code.ts'
import type { LiveSchema } from './live-schema.ts'
import { jsonKey, type Value, variableValue } from './value.ts'

const sameInJson = ['text', 'integer', 'bigint', 'numeric', 'boolean', 'jsonb']
const lossyTypes: Record<string, string> = { real: 'numeric', money: 'numeric', name: 'text', '"char"': 'text' }
const wholeInput: Variable = { name: 'acta_input', type: 'jsonb', label: 'input' }

/** Reads each input field that an action uses into a typed variable, once. */
export class Inputs {
  /** Runs before all else. */
  readonly guards: Block = []
  readonly #schema: LiveSchema
  readonly #values = new Map<string, Value>()

  constructor(schema: LiveSchema) {
    this.#schema = schema
  }

  /** Follows `path` as far as the schema goes. `rest` is what remains, such as `length`. */
  async read(root: Field, path: string[]): Promise<{ value: Value; rest: string[] }> {
    let field = root
    let json = wholeInput.name
    let text = json
    let depth = 0
    for (const key of path) {
      const next = key === 'length' && isList(field) ? undefined : member(field, key)
      if (!next) break
      field = next
      text = `${json} ${jsonKey(key, 'text')}`
      json = `${json} ${jsonKey(key)}`
      if (field.fallback !== undefined) {
        json = `coalesce(${json}, ${quote(JSON.stringify(field.fallback))})`
        text = `${json} #>> '{}'`
      }
      depth++
    }
    if (depth === 0) return { value: variableValue(wholeInput), rest: path }
    const value = this.#values.get(json) ?? (await this.#declare(field, json, text, path.slice(0, depth)))
    this.#values.set(json, value)
    return { value, rest: path.slice(depth) }
  }

  async #declare(field: Field, json: string, text: string, path: string[]): Promise<Value> {
    const label = ['input', ...path].join('.')
    const { base, cast, isArray } = await this.#schema.findType(sqlTypeOf(field))
    const item = base.replace(/\[\]$/, '')
    if (lossyTypes[item]) {
      throw new UserError(`${label}: type ${item} would round or cut the input. Name ${lossyTypes[item]} instead.`)
    }

    // Casts from text fail where casts from jsonb would round.
    let initial = `(${text})::${cast}`
    if (base === 'jsonb' || base === 'json') {
      initial = `(${holdsAnyJson(field) ? json : `nullif(${json}, 'null')`})::${cast}`
    } else if (isArray) {
      const elements = item.startsWith('json') ? 'jsonb_array_elements' : 'jsonb_array_elements_text'
      initial = `case when ${json} <> 'null' then array(select ${elements}(${json}))::${cast} end`
    }
    if (/^time(stamp)? with/.test(item)) this.guards.push(...refuseNanoseconds(text, label))

    const name = `acta_in${this.#values.size + 1}_${path.join('_').replace(/\W/g, '').toLowerCase().slice(0, 40)}`
    const value = variableValue({ name, type: base, label, declaration: `${name} ${base} := ${initial};` })
    if (sameInJson.includes(base)) return value
    const spelled = `${name}_json`
    const asGiven = { name: spelled, type: 'jsonb', label, declaration: `${spelled} jsonb := ${json};` }
    return { ...value, json: [asGiven], isJsonb: true }
  }
}

function refuseNanoseconds(text: string, label: string): Block {
  const message = `${label} is finer than a microsecond, which PostgreSQL would round. Give at most 6 decimals.`
  return when(code`(${text}) ~ '[.][0-9]{6}0*[1-9]'`, raise('invalid_input', [quote(message)]))
}
