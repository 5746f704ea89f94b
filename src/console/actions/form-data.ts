import type { RJSFSchema } from '@rjsf/utils'
import { isNumber } from 'lossless-json'
import { ExactNumber, parseJson } from '../../client/index.ts'
import { isRecord } from '../../client/json.ts'

/** The form would round a number, so it holds the typed text behind a character that no input may contain. */
export const numberMark = '\0'

function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change))
  if (!isRecord(value)) return change(value)
  const given = Object.entries(value).filter(([, item]) => item !== undefined)
  return Object.fromEntries(given.map(([key, item]) => [key, mapLeaves(item, change)]))
}

/** What is not a number stays text, for the API to refuse in its own words. */
export const toInput = (formData: unknown, read: (digits: string) => unknown = parseJson): unknown =>
  mapLeaves(formData, (leaf) => {
    if (typeof leaf !== 'string' || !leaf.startsWith(numberMark)) return leaf
    const typed = leaf.slice(1).trim()
    return isNumber(typed) ? read(typed) : typed
  })

export const toFormData = (input: unknown): unknown =>
  mapLeaves(input, (leaf) => (leaf instanceof ExactNumber ? numberMark + leaf.digits : leaf))

export function isMarkedSensitive(schema: unknown): boolean {
  if (Array.isArray(schema)) return schema.some(isMarkedSensitive)
  return isRecord(schema) && (schema.sensitive === true || Object.values(schema).some(isMarkedSensitive))
}

const oneSchema = ['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf']
const namedSchemas = ['properties', '$defs', 'definitions']

/** Hands `sensitive` down to each field, and names the alternatives of a union. */
export function toFormSchema(root: unknown): RJSFSchema {
  let hidesReference = false
  function adapt(node: unknown, inherited: boolean, place = ''): unknown {
    if (Array.isArray(node)) return node.map((item) => adapt(item, inherited, place))
    if (!isRecord(node)) return node
    const sensitive = inherited || node.sensitive === true
    if (sensitive && node.$ref) hidesReference = true
    const { $schema: _, prefixItems: _items, ...adapted } = node
    for (const key of oneSchema) {
      if (key in node) adapted[key === 'prefixItems' ? 'items' : key] = adapt(node[key], sensitive, key)
    }
    for (const key of namedSchemas) {
      const members = node[key]
      if (!isRecord(members)) continue
      // Properties come first, so by now it is known whether a sensitive one refers to a definition.
      const hidden = sensitive || (key !== 'properties' && hidesReference)
      adapted[key] = Object.fromEntries(Object.entries(members).map(([name, item]) => [name, adapt(item, hidden)]))
    }
    if (place.endsWith('Of') && typeof node.type === 'string' && node.type !== 'object') adapted.title ??= node.type
    return sensitive ? { ...adapted, sensitive } : adapted
  }
  return adapt(root, false) as RJSFSchema
}
