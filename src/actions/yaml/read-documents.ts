import { readFileSync } from 'node:fs'
import { isNumber } from 'lossless-json'
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  type Scalar,
  visit,
} from 'yaml'
import { ExactNumber, fitsDouble } from '../../base/json.ts'
import type { Path } from './fault.ts'

export type Report = (line: number, message: string) => void

/** One action as it was written, not yet checked. */
export interface Entry {
  value: unknown
  /** The line of the value at `path`, or of the nearest one around it. */
  lineOf(path: Path): number
}

const options = { schema: 'core', merge: true, stringKeys: true, resolveKnownTags: false, prettyErrors: false } as const
const quoteAdvice = 'Put text or SQL that holds ": ", " #" or braces in quotes, or on its own lines after |.'

/** The actions in a file: one, a list, or several documents of either. A document with a mistake gives none. */
export function readEntries(file: string, report: Report, { exactNumbers = false } = {}): Entry[] {
  const text = new TextDecoder().decode(readFileSync(file)).replace(/\r\n?/g, '\n')
  const lineCounter = new LineCounter()
  const documents = parseAllDocuments(text, { ...options, lineCounter })
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line
  const undecoded = text.search(/[\0\ufffd]/)
  if (undecoded >= 0) {
    report(lineAt(undecoded), 'This is not UTF-8 text. Save the file as UTF-8.')
    return []
  }

  return documents.flatMap((document) => {
    if (exactNumbers) keepExactNumbers(document)
    const mistakes = findMistakes(document, text)
    for (const [offset, message] of mistakes) report(lineAt(offset), message)
    if (mistakes.length > 0) return []
    let value: unknown
    try {
      value = document.toJS({ maxAliasCount: 10_000 })
    } catch (error) {
      report(lineAt(document.contents?.range[0]), `${(error as Error).message}.`)
    }
    const entry = (value: unknown, ...root: Path): Entry => ({
      value,
      lineOf: (path) =>
        lineAt(offsetOf(document, document.contents, [...root, ...path]) ?? document.contents?.range[0]),
    })
    if (value === null || value === undefined) return []
    return Array.isArray(value) ? value.map((item, index) => entry(item, index)) : [entry(value)]
  })
}

function keepExactNumbers(document: Document.Parsed): void {
  visit(document, {
    Scalar(_, node) {
      const { value, source = '' } = node
      if (typeof value === 'number' && isNumber(source) && !fitsDouble(source)) node.value = new ExactNumber(source)
    },
  })
}

function findMistakes(document: Document.Parsed, text: string): [offset: number | undefined, message: string][] {
  // What follows a syntax error is mostly its echo.
  const [error] = [...document.errors, ...document.warnings]
  if (error?.code === 'RESOURCE_EXHAUSTION') return [[error.pos[0], 'This is nested too deeply to read.']]
  if (error) {
    const mayNeedQuotes = /IMPLICIT_KEY|UNEXPECTED_TOKEN|MISSING_CHAR|BAD_SCALAR_START/.test(error.code)
    return [[error.pos[0], `${error.message}.${mayNeedQuotes ? ` ${quoteAdvice}` : ''}`]]
  }
  const mistakes: [number | undefined, string][] = []
  visit(document, {
    Scalar(key, node) {
      const mistake = key === 'key' ? keyMistake(node) : valueMistake(node, text)
      if (mistake) mistakes.push([node.range?.[0], mistake])
    },
    Alias(_, node, ancestors) {
      const target = node.resolve(document)
      if (!target) mistakes.push([node.range?.[0], `There is no anchor &${node.source} above this line.`])
      else if (ancestors.includes(target)) mistakes.push([node.range?.[0], `*${node.source} is inside itself.`])
    },
  })
  return mistakes
}

function keyMistake({ value }: Scalar): string | undefined {
  return value === '__proto__' ? 'A key cannot be named __proto__. Rename it.' : undefined
}

function valueMistake({ value, source = '', type, range }: Scalar, text: string): string | undefined {
  if (typeof value === 'number' && !fitsDouble(source.replace(/^\+/, '').replace(/^(-?)\./, '$10.'))) {
    return `${source} would be read as ${value}. Quote it if it is text, or write an exact number as { $sql: '${source}' }.`
  }
  // As in `data #>> '{a}'` and `Order #${input.id}`.
  const cut = type === 'PLAIN' && /^[ \t]+(#(?:[>$\d]|-[^-]).*)/.exec(text.slice(range?.[1]))
  return cut ? `YAML would drop "${cut[1]}" as a comment. ${quoteAdvice} Start a comment with "# ".` : undefined
}

function offsetOf(document: Document, given: unknown, [key, ...rest]: Path): number | undefined {
  const node = isAlias(given) ? given.resolve(document) : given
  if (key === undefined) return undefined
  if (isSeq(node)) {
    const item = node.items[Number(key)]
    return isNode(item) ? (offsetOf(document, item, rest) ?? item.range?.[0]) : undefined
  }
  if (!isMap(node)) return undefined
  const pairOf = (name: string) => node.items.find((pair) => isScalar(pair.key) && pair.key.source === name)
  const pair = pairOf(String(key))
  if (pair) return offsetOf(document, pair.value, rest) ?? (pair.key as Node).range?.[0]
  const merged = pairOf('<<')?.value
  return (isSeq(merged) ? merged.items : [merged])
    .map((source) => offsetOf(document, source, [key, ...rest]))
    .find((offset) => offset !== undefined)
}
