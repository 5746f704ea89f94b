import { z } from 'zod'
import { defaultFault } from './default-fault.ts'
import { toPostgresPattern, UnsupportedPattern } from './postgres-pattern.ts'
import { type CheckDefinition, checksOf, codeFormatOf, patternsOf } from './zod-checks.ts'

export type Io = 'input' | 'output'
type Schema = z.core.$ZodType

const useSql = 'State the rule in preconditions, or change the value in SQL.'
const runsCode = (what: string): string => `${what} runs JavaScript, which a stored schema cannot. ${useSql}`

// Types and checks are listed where they are known to survive, so whatever a later Zod adds is refused.
const plainTypes = new Set(
  `string number boolean null any unknown never enum literal template_literal object array tuple record union
   intersection optional nullable nonoptional readonly lazy default prefault`.split(/\s+/),
)
const lengthChecks = ['min_length', 'max_length', 'length_equals']
const plainChecks: Record<string, string[]> = {
  string: [...lengthChecks, 'string_format'],
  number: ['greater_than', 'less_than', 'multiple_of', 'number_format'],
  array: lengthChecks,
}

const typeFaults: Record<string, string> = {
  pipe: runsCode('.transform(), .pipe(), z.preprocess() or a codec'),
  transform: runsCode('z.transform()'),
  custom: runsCode('z.custom() or z.instanceof()'),
  catch: `.catch() would swap bad data for another value. Use .default() for a missing one. ${useSql}`,
  date: 'JSON has no dates. Use z.iso.datetime() or z.iso.date().',
  bigint: "JSON has no bigints. Use z.int(), or z.string().regex(/^-?\\d+$/).meta({ pg: 'bigint' }) beyond 2^53.",
  map: 'JSON has no maps. Use z.record().',
  set: 'JSON has no sets. Use z.array(), and check in preconditions that no item repeats.',
  file: 'JSON has no files. Use z.base64().',
}

/** Meta is copied over the schema, where these would change what it accepts. */
const ruleKeywords = new Set(
  `type const enum default not if then else allOf anyOf oneOf properties required additionalProperties propertyNames
   patternProperties minProperties maxProperties dependencies dependentRequired dependentSchemas unevaluatedProperties
   items prefixItems minItems maxItems uniqueItems contains unevaluatedItems minLength maxLength pattern format
   minimum maximum exclusiveMinimum exclusiveMaximum multipleOf nullable $ref $defs $id $schema $async`.split(/\s+/),
)

/** Why this schema, leaving aside those inside it, would not mean the same as JSON Schema; with the fix. */
export function unstorable(schema: Schema, io: Io): string | undefined {
  const { type } = schema._zod.def
  if (!plainTypes.has(type)) return typeFaults[type] ?? `JSON has no value of Zod's type "${type}". Use a JSON type.`
  const checks = checksOf(schema)
  return [
    definitionFault((schema as z.core.$ZodTypes)._zod.def),
    ...checks.map((check) => checkFault(check, type) ?? formatFault(check, io)),
    checks.filter(codeFormatOf).length > 1 ? 'a string can have only one format. Keep one.' : undefined,
    ...patternsOf(schema).map((pattern) => patternFault(pattern, io)),
    metaFault(schema),
  ].find((fault) => fault !== undefined)
}

function definitionFault(definition: z.core.$ZodTypes['_zod']['def']): string | undefined {
  if ('coerce' in definition && definition.coerce) {
    return `z.coerce would change values. Use z.${definition.type}(); "300" is accepted for a number anyway. ${useSql}`
  }
  const fillsIn = (item: Schema): boolean => item._zod.optin === 'defaulted'
  switch (definition.type) {
    case 'default':
    case 'prefault':
      return defaultFault(definition)
    case 'literal':
      return z.json().safeParse(definition.values).success ? undefined : 'the literal is not a JSON value. Use one.'
    case 'object':
      return Object.hasOwn(definition.shape, '__proto__') ? 'a field cannot be named __proto__. Rename it.' : undefined
    case 'tuple':
      return definition.items.some(fillsIn) ? "a tuple's items cannot have defaults. Use z.object()." : undefined
    case 'record':
      if (definition.mode === 'loose') return 'z.looseRecord() cannot be stored. Use z.record() or z.looseObject().'
      if (definition.keyType._zod.def.type === 'number') return 'JSON keys are text. Use z.string().regex(/^\\d+$/).'
      if (definition.keyType._zod.values && fillsIn(definition.valueType)) {
        return "a record's values cannot have defaults. Use z.object()."
      }
  }
  return undefined
}

function checkFault({ check, value }: CheckDefinition, type: string): string | undefined {
  if (check === 'describe' || check === 'meta') return undefined
  if (check === 'overwrite') return runsCode('.trim(), .toLowerCase(), .toUpperCase(), .normalize() or .overwrite()')
  if (!plainChecks[type]?.includes(check)) return runsCode('.refine(), .superRefine() or .check()')
  if (value !== undefined && !Number.isFinite(value)) return `JSON cannot hold the limit ${value}. Leave it out.`
  return undefined
}

function formatFault(check: CheckDefinition, io: Io): string | undefined {
  if (check.check !== 'string_format') return undefined
  if (check.position !== undefined) return '.includes() loses its position when stored. Use .regex().'
  if (check.hostname || check.protocol || check.normalize) {
    return `the options of z.url() or z.httpUrl() would be lost. Use z.url().regex(/^https?:\\/\\//). ${useSql}`
  }
  const storable = codeFormatOf(check) ? io === 'input' : check.pattern !== undefined
  if (storable) return undefined
  return `only JavaScript can check the format "${check.format}". Use z.string(), with .regex() or preconditions.`
}

function patternFault(pattern: RegExp, io: Io): string | undefined {
  const lost = pattern.flags.replace(/[dgu]/g, '')
  if (lost) {
    return `${pattern} would lose the flag "${lost}". Spell it out, as in [a-zA-Z], or match in preconditions with ~*.`
  }
  try {
    if (io === 'output') toPostgresPattern(pattern)
    return undefined
  } catch (error) {
    if (!(error instanceof UnsupportedPattern)) throw error
    return `PostgreSQL checks the output, and has no equal of ${error.message} in a pattern. Simplify or drop it.`
  }
}

function metaFault(schema: Schema): string | undefined {
  const keyword = Object.keys(z.globalRegistry.get(schema) ?? {}).find((key) => ruleKeywords.has(key))
  return keyword && `.meta({ ${keyword} }) sets a rule that Zod does not see. Use Zod's own method, or preconditions.`
}
