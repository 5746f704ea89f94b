import { isDeepStrictEqual } from 'node:util'
import pg from 'pg'
import type { JsonSchema } from '../../base/json.ts'
import { constantsOf, discriminatorOf, typesOf } from './alternatives.ts'
import { toPostgresPattern } from './postgres-pattern.ts'
import { branchesOf, type JsonType, readPattern, resolveRef, type SchemaNode, subschemas } from './schema-node.ts'
import { describeConstants, describeSchema, type Limit, requirements } from './wording.ts'

// Every function here gives SQL for a text: NULL on a match, else the rest of the path and the fault, such as
// `.price: expected a number, got string`. Since `||` keeps NULL, a parent only has to put its own key in front.

interface Scope {
  root: SchemaNode
  /** SQL for the jsonb object that holds the check of each recursive schema. */
  definitions: string
  /** How many subqueries enclose this one, to name their rows apart. */
  depth: number
}

const text = pg.escapeLiteral
const json = (value: unknown): string => `${text(JSON.stringify(value))}::jsonb`
const matches = 'null::text'

/**
 * A SQL expression that is NULL if the jsonb `value` fits a schema from `toStoredSchema`, else a text that names the
 * path and the mismatch. `value` is repeated, so it should be a variable. Only lists and records need a subquery:
 * the check of a flat object stays on PL/pgSQL's fast path for simple expressions.
 */
export function compileOutputCheck(schema: JsonSchema, value: string): string {
  const root = schema as SchemaNode
  const recursive = [...subschemas(root)].flatMap(([{ $ref }]) =>
    $ref ? [[$ref, check(resolveRef($ref, root), '$1', { root, definitions: '$2', depth: 0 })]] : [],
  )
  const scope = { root, definitions: json(Object.fromEntries(recursive)), depth: 0 }
  return `('output' || ${check(root, `coalesce((${value})::jsonb, 'null')`, scope)})`
}

function check(node: SchemaNode, value: string, scope: Scope): string {
  if (node.not) return `${text(': expected no value')}::text`
  return first([
    node.$ref ? checkRef(node.$ref, value, scope) : matches,
    branchesOf(node) ? checkUnion(node, value, scope) : checkPlain(node, value, scope),
    ...(node.allOf ?? []).map((member) => check(member, value, scope)),
  ])
}

function checkRef(ref: string, value: string, { root, definitions }: Scope): string {
  const anyJson = [
    ...['string', 'number', 'boolean', 'null'].map((type) => ({ type })),
    { type: 'array', items: { $ref: ref } },
    { type: 'object', propertyNames: { type: 'string' }, additionalProperties: { $ref: ref } },
  ]
  if (isDeepStrictEqual(resolveRef(ref, root).anyOf, anyJson)) return matches
  return `acta_actions.check_recursive(${value}, ${definitions}, ${text(ref)})`
}

function checkPlain(node: SchemaNode, value: string, scope: Scope): string {
  const constants = constantsOf(node)
  if (constants) {
    return `case when ${isOneOf(value, constants)} then null else ${expected(describeConstants(constants))} end`
  }
  const arm = (type: JsonType): [JsonType, string] => [type, checkTyped(node, type, value, scope)]
  if (node.type) return byType(node, value, typesOf(node, scope.root).map(arm), scope)
  // With no type it accepts anything, or is a further pattern or multipleOf under allOf.
  return first([arm('string'), arm('number')].map(([type, fault]) => when(`jsonb_typeof(${value}) = '${type}'`, fault)))
}

/** CASE also keeps each cast from running on a value of another type. */
function byType(node: SchemaNode, value: string, arms: (readonly [JsonType, string])[], scope: Scope): string {
  const whens = arms.map(([type, arm]) => `when '${type}' then ${arm}`).join(' ')
  const otherwise = `${expected(`${describeSchema(node, scope.root)}, got `)} || jsonb_typeof(${value})`
  return `case jsonb_typeof(${value}) ${whens} else ${otherwise} end`
}

function checkTyped(node: SchemaNode, type: JsonType, value: string, scope: Scope): string {
  const limits = (faults: Partial<Record<Limit, string>>): string[] =>
    (Object.keys(faults) as Limit[])
      .filter((limit) => node[limit] !== undefined)
      .map((limit) => when(faults[limit] as string, expected(requirements[limit](node))))

  switch (type) {
    case 'number': {
      const number = `(${value})::numeric`
      return first([
        [node.type].flat().includes('number') || !node.type
          ? matches
          : when(`${number} % 1 <> 0`, expected('an integer')),
        ...limits({
          minimum: `${number} < ${node.minimum}`,
          maximum: `${number} > ${node.maximum}`,
          exclusiveMinimum: `${number} <= ${node.exclusiveMinimum}`,
          exclusiveMaximum: `${number} >= ${node.exclusiveMaximum}`,
          multipleOf: `${number} % ${node.multipleOf} <> 0`,
        }),
      ])
    }
    case 'string': {
      const string = `(${value} #>> '{}')`
      const pattern = readPattern(node.pattern ?? '', scope.root)
      return first(
        limits({
          minLength: `length(${string}) < ${node.minLength}`,
          maxLength: `length(${string}) > ${node.maxLength}`,
          pattern: `${pattern.unicode ? string : asUtf16(string)} !~ ${text(toPostgresPattern(pattern))}`,
        }),
      )
    }
    case 'array': {
      const length = `jsonb_array_length(${value})`
      const sizes = limits({ minItems: `${length} < ${node.minItems}`, maxItems: `${length} > ${node.maxItems}` })
      return first([...sizes, ...checkItems(node, value, scope)])
    }
    case 'object':
      return first([...checkFields(node, value, scope), checkOtherFields(node, value, scope)])
    default:
      return matches
  }
}

function checkItems({ prefixItems = [], items }: SchemaNode, value: string, scope: Scope): string[] {
  const positions = prefixItems.map((item, at) =>
    when(`jsonb_array_length(${value}) > ${at}`, under(`'.${at}'`, check(item, `(${value} -> ${at})`, scope))),
  )
  const rest = anyRow(`jsonb_array_elements(${value}) with ordinality`, '(item, place)', scope, (row, inner) => {
    const fault = under(`'.' || (${row}.place - 1)`, check(items || {}, `${row}.item`, inner))
    return prefixItems.length > 0 ? when(`${row}.place > ${prefixItems.length}`, fault) : fault
  })
  return [...positions, rest]
}

function checkFields({ properties = {}, required = [] }: SchemaNode, value: string, scope: Scope): string[] {
  const fieldOf = (key: string): string => `(${value} -> ${text(key)})`
  return [
    ...required.map((key) => when(`not ${value} ? ${text(key)}`, text(`.${key}: missing`))),
    ...Object.entries(properties).map(([key, field]) => {
      const fault = under(text(`.${key}`), check(field, fieldOf(key), scope))
      // SQL has only NULL, so an optional field that is null counts as missing.
      return required.includes(key) ? fault : when(`jsonb_typeof(${fieldOf(key)}) <> 'null'`, fault)
    }),
  ]
}

function checkOtherFields(node: SchemaNode, value: string, scope: Scope): string {
  const { properties = {}, additionalProperties = {}, propertyNames = {} } = node
  const keys = Object.keys(properties).map(text)
  const others = `(${value} - array[${keys.join(', ')}]::text[])`
  if (additionalProperties === false) {
    const firstKey = `(jsonb_path_query_first(${others}, '$.keyvalue()') ->> 'key')`
    return when(`${others} <> '{}'`, `'.' || ${firstKey} || ': not in the schema'`)
  }
  return anyRow(`jsonb_each(${others})`, '(key, item)', scope, (row, inner) =>
    under(
      `'.' || ${row}.key`,
      first([
        under("' (the key)'", check(propertyNames, `to_jsonb(${row}.key)`, inner)),
        check(additionalProperties, `${row}.item`, inner),
      ]),
    ),
  )
}

function checkUnion(union: SchemaNode, value: string, scope: Scope): string {
  const arms = typesOf(union, scope.root).map((type) => {
    const branches = (branchesOf(union) ?? []).filter((branch) => typesOf(branch, scope.root).includes(type))
    const faults = branches.map((branch) => check(branch, value, scope))
    if (faults.length === 1) return [type, type === 'null' && branches[0]?.type ? matches : first(faults)] as const

    const discriminator = type === 'object' && discriminatorOf(branches, scope.root)
    if (discriminator) {
      const { key, tags } = discriminator
      const whens = tags.map((tag, at) => `when ${isOneOf(`(${value} -> ${text(key)})`, tag)} then ${faults[at]}`)
      const otherwise = under(text(`.${key}`), expected(describeConstants(tags.flat())))
      return [type, `case ${whens.join(' ')} else ${otherwise} end`] as const
    }
    const fitting = `(${faults.map((fault) => `(${fault} is null)::integer`).join(' + ')})`
    const wrong = union.oneOf ? `${fitting} <> 1` : `${fitting} = 0`
    return [type, when(wrong, expected(`${union.oneOf ? 'exactly ' : ''}one of its allowed forms`))] as const
  })
  return arms.length > 0 ? byType(union, value, arms, scope) : expected('no value')
}

/** The first fault among a function's rows. `offset 0` keeps the planner from computing each fault twice. */
function anyRow(rows: string, columns: string, scope: Scope, faultOf: (row: string, inner: Scope) => string): string {
  const row = `_acta_row${scope.depth}`
  const fault = faultOf(row, { ...scope, depth: scope.depth + 1 })
  if (fault === matches) return matches
  const faults = `select ${fault} as fault from ${rows} as ${row}${columns} offset 0`
  return `(select _acta_faults.fault from (${faults}) as _acta_faults where _acta_faults.fault is not null limit 1)`
}

/** Without the `u` flag an emoji is two units. Text cannot hold those, so their neighbour U+D7FF stands in. */
function asUtf16(string: string): string {
  return `regexp_replace(${string}, ${text('[\\U00010000-\\U0010ffff]')}, repeat(chr(${0xd7ff}), 2), 'g')`
}

function isOneOf(value: string, constants: unknown[]): string {
  return `${value} in (${constants.map(json).join(', ')})`
}

function expected(requirement: string): string {
  return `${text(`: expected ${requirement}`)}::text`
}

function when(condition: string, fault: string): string {
  return fault === matches ? matches : `case when ${condition} then ${fault} end`
}

function under(key: string, fault: string): string {
  return fault === matches ? matches : `(${key} || ${fault})`
}

function first(faults: string[]): string {
  const possible = faults.filter((fault) => fault !== matches)
  return possible.length > 1 ? `coalesce(${possible.join(', ')})` : (possible[0] ?? matches)
}
