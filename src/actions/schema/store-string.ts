import { z } from 'zod'
import type { SchemaNode } from './schema-node.ts'
import type { Io } from './unstorable.ts'
import { checksOf, codeFormatOf, patternsOf } from './zod-checks.ts'

const formatNames: Record<string, string> = { guid: 'uuid', datetime: 'date-time' }

/** Said better by their patterns. `time` has no offset in Zod, and must have one in JSON Schema. */
const unnamedFormats = ['regex', 'starts_with', 'ends_with', 'includes', 'lowercase', 'uppercase', 'time']

/** How to_jsonb writes a timestamp: with up to six decimals, and with a numeric offset or none. */
const postgresTimestamp = z.core.regexes.datetime({ offset: true, local: true })

/**
 * Writes a string's format and patterns anew, because Zod keeps only the last format (so `z.url().startsWith()`
 * would be no URL) and gives code-checked formats a pattern that disagrees with the code.
 * Returns the patterns that must be read without the `u` flag, which JSON Schema otherwise implies.
 */
export function storeString(schema: z.core.$ZodType, node: SchemaNode, io: Io): string[] {
  const checks = checksOf(schema)
  const named = checks.find(({ format, fn }) => format && !unnamedFormats.includes(format) && !isBorrowed(format, fn))
  const format =
    checks.map(codeFormatOf).find(Boolean) ?? (named?.format && (formatNames[named.format] ?? named.format))

  const timestamp = io === 'output' && named?.format === 'datetime' ? named.pattern : undefined
  const patterns = patternsOf(schema).map((pattern) => (pattern === timestamp ? postgresTimestamp : pattern))
  // .endsWith() begins its pattern with `.*`, which changes no match and takes quadratic time.
  const sources = patterns.map(({ source }) => source.replace(/^\.\*(?!\?)/, ''))
  const [pattern, ...others] = sources

  Object.assign(node, {
    format,
    pattern,
    allOf: others.length > 0 ? others.map((pattern) => ({ pattern })) : undefined,
  })
  for (const keyword of ['format', 'pattern', 'allOf'] as const) if (node[keyword] === undefined) delete node[keyword]
  return sources.filter((source, at) => !patterns[at]?.unicode && dependsOnUnicodeFlag(source))
}

/** `z.stringFormat('ipv6', /…/)` must not bring in the built-in check of that name. */
function isBorrowed(format: string, fn: unknown): boolean {
  return fn !== undefined && codeFormatOf({ check: 'string_format', format }) !== undefined
}

function dependsOnUnicodeFlag(source: string): boolean {
  try {
    new RegExp(source, 'u')
  } catch {
    return true
  }
  const withoutPlainEscapes = source.replace(/\\([\s\S])/g, (pair, char: string) =>
    /[BDPSWpu]/.test(char) ? pair : '',
  )
  return /[.\\\ud800-\uffff]|\[\^/.test(withoutPlainEscapes)
}
