import { createRequire } from 'node:module'
import { stringifyJson } from '../base/json.ts'

/** Escapes what would move a terminal's cursor, command it, or reorder its text. JSON keeps its meaning. */
export function harmless(text: string): string {
  return text.replace(
    /[\p{Control}\p{Bidi_Control}\u2028\u2029]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

export function printJson(value: unknown): void {
  console.log(harmless(stringifyJson(value)))
}

/** Prints rows as aligned columns, or as JSON for scripts. */
export function printRows(rows: object[], json: boolean | undefined): void {
  const [first] = rows
  if (json) printJson({ items: rows })
  else if (!first) console.log('None.')
  else
    printColumns([
      Object.keys(first).map((name) => name.toUpperCase()),
      ...rows.map((row) => Object.values(row).map(cell)),
    ])
}

/** Prints each field that has a value on a line of its own, or all as JSON for scripts. */
export function printRecord(record: object, json: boolean | undefined): void {
  const filled = Object.entries(record).filter(
    ([, value]) => value !== null && !(Array.isArray(value) && value.length === 0),
  )
  if (json) printJson(record)
  else
    printColumns(
      filled.map(([name, value]) => [name, harmless(typeof value === 'string' ? value : stringifyJson(value))]),
    )
}

function printColumns(lines: string[][]): void {
  const widths: number[] = []
  for (const line of lines) {
    for (const [column, text] of line.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, widthOf(text))
  }
  const padded = (text: string, column: number): string => {
    const width = widths[column]
    return width === undefined ? text : text + ' '.repeat(width - widthOf(text))
  }
  for (const line of lines) console.log(line.map(padded).join('  ').trimEnd())
}

const require = createRequire(import.meta.url)

/** The library is slow to load, and ASCII does not need it. */
function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length
  return (require('string-width') as typeof import('string-width')).default(text)
}

function cell(value: unknown): string {
  if (value === null || value === undefined) return '-'
  if (value instanceof Date) return value.toISOString()
  if (Array.isArray(value)) return value.map(cell).join(',')
  return harmless(typeof value === 'object' ? stringifyJson(value) : String(value))
}
