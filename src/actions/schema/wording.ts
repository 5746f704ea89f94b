import { counted } from '../../base/counted.ts'
import { printable } from '../../base/input-issue.ts'
import { alternativesOf, constantsOf } from './alternatives.ts'
import { jsonTypeOf, type SchemaNode } from './schema-node.ts'

const typeNames = {
  string: 'a string',
  number: 'a number',
  integer: 'an integer',
  boolean: 'true or false',
  null: 'null',
  array: 'an array',
  object: 'an object',
}

const formatNames: Record<string, string> = {
  uuid: 'a UUID',
  email: 'an email address',
  uri: 'an absolute URL, such as https://example.com/page',
  date: 'a date, such as 2030-01-31',
  'date-time': 'a date and time, such as 2030-01-31T09:30:00Z',
  duration: 'an ISO 8601 duration, such as P1DT12H',
}

/** What a value that fails each keyword should have been. */
export const requirements = {
  minimum: (node) => `at least ${node.minimum}`,
  maximum: (node) => `at most ${node.maximum}`,
  exclusiveMinimum: (node) => `more than ${node.exclusiveMinimum}`,
  exclusiveMaximum: (node) => `less than ${node.exclusiveMaximum}`,
  multipleOf: (node) => `a multiple of ${node.multipleOf}`,
  minLength: (node) => `at least ${counted(Number(node.minLength), 'character')}`,
  maxLength: (node) => `at most ${counted(Number(node.maxLength), 'character')}`,
  minItems: (node) => `at least ${counted(Number(node.minItems), 'item')}`,
  maxItems: (node) => `at most ${counted(Number(node.maxItems), 'item')}`,
  pattern: (node) => formatName(node) ?? `text that matches /${node.pattern}/`,
  format: (node) => formatName(node) ?? typeNames.string,
} satisfies Record<string, (node: SchemaNode) => string>

export type Limit = keyof typeof requirements

/** Such as `a string or null`, or `one of "card", "cash"`. */
export function describeSchema(node: SchemaNode, root: SchemaNode): string {
  const plain = alternativesOf(node, root).filter((option) => !option.not)
  if (plain.length === 0) return 'no value'
  const constants = plain.flatMap((option) => constantsOf(option) ?? [])
  const kinds = plain.filter((option) => !constantsOf(option)).flatMap(kindsOf)
  return [...(constants.length > 0 ? [describeConstants(constants)] : []), ...new Set(kinds)].join(' or ')
}

export function describeConstants(constants: unknown[]): string {
  const shown = constants.slice(0, 50).map((constant) => JSON.stringify(constant))
  const more = constants.length > shown.length ? ` and ${constants.length - shown.length} more` : ''
  return `${constants.length > 1 ? 'one of ' : ''}${shown.join(', ')}${more}`
}

export function describeValue(value: unknown): string {
  if (value === undefined) return 'nothing'
  if (typeof value === 'string') return JSON.stringify(printable(value))
  if (Array.isArray(value)) return `an array of ${counted(value.length, 'item')}`
  return jsonTypeOf(value) === 'object' ? typeNames.object : String(value)
}

function kindsOf(node: SchemaNode): string[] {
  if (!node.type) return ['a value']
  return [node.type].flat().map((type) => (type === 'string' ? requirements.format(node) : typeNames[type]))
}

function formatName({ format }: SchemaNode): string | undefined {
  return format && (formatNames[format] ?? `text in the format ${format}`)
}
