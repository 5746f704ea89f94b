import { ActaError, type InputIssue, invalidInput } from './errors.ts'
import { issueAt, maxIssues, printable } from './input-issue.ts'
import { fitsDouble, mayHoldInexactNumber } from './json.ts'

const maxDepth = 64
/** Objects, arrays and keys. Each takes some 30 times its text in memory, and 4 MiB can spell over a million. */
const mostParts = 250_000

/** Drops a leading BOM, and throws where Buffer's own decoder would put U+FFFD. */
const utf8 = new TextDecoder('utf-8', { fatal: true })

/** In valid UTF-8 JSON only an escape can spell NUL or a lone surrogate, or hide a letter of `__proto__`. */
const mayHoldBadText = /\\u(?:0000|d[89a-f]|00[5-7])|__proto__/i
const mayNestTooDeep = new RegExp(`^(?:[^[{]*[[{]){${maxDepth + 1}}`)

/** Parses a request's body, and refuses what could not reach PostgreSQL as it was sent. */
export function readJson(body: Buffer): unknown {
  const text = decode(body)
  try {
    const needsScan =
      mayBeTooDense(text) || mayNestTooDeep.test(text) || mayHoldBadText.test(text) || mayHoldInexactNumber.test(text)
    let issues = needsScan ? scan(text) : []
    const value: unknown = JSON.parse(text)
    // Each key has a colon, so where they are as many, no repeated key was dropped.
    if (!needsScan && countKeys(value) !== countOf(':', text)) issues = scan(text)
    if (issues.length > 0) throw invalidInput(issues)
    return value
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error
    throw new ActaError('malformed_json', `The body is not valid JSON: ${printable(error.message)}.`)
  }
}

function countKeys(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0
  const members = Object.values(value)
  return members.reduce((count: number, member) => count + countKeys(member), Array.isArray(value) ? 0 : members.length)
}

/** Whether parsing could build more than `readJson` allows. It also counts what lies inside strings. */
export function mayBeTooDense(text: string): boolean {
  return text.length > mostParts && countOf('{', text) + countOf('[', text) + countOf(':', text) > mostParts
}

function countOf(char: string, text: string): number {
  let count = 0
  for (let at = text.indexOf(char); at >= 0; at = text.indexOf(char, at + 1)) count++
  return count
}

function decode(body: Buffer): string {
  try {
    return utf8.decode(body)
  } catch {
    throw new ActaError('malformed_json', 'The body is not valid UTF-8.')
  }
}

/** Reads the text, since parsing loses a number's digits and would build all of a deep nesting. Syntax is not judged. */
function scan(text: string): InputIssue[] {
  const issues: InputIssue[] = []
  // One entry for each open container: an array's index, or an object's key.
  const path: (string | number)[] = []
  const report = (message: string | undefined): void => {
    if (message && issues.length < maxIssues) issues.push(issueAt(path, message))
  }
  const keysAtDepth: Set<string>[] = []
  const numberToken = /[\d.eE+-]+/y
  let keyIsNext = false
  let parts = 0

  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at)
    if ((char === '{' || char === '[' || char === ':') && ++parts > mostParts) {
      throw invalidInput([{ path: '', message: `Holds more than ${mostParts} objects, arrays and keys in all.` }])
    }
    if (char === '{' || char === '[') {
      if (path.length === maxDepth) throw invalidInput([issueAt(path, `Nested more than ${maxDepth} levels deep.`)])
      keyIsNext = char === '{'
      path.push(keyIsNext ? '' : 0)
      if (keyIsNext) keysAtDepth[path.length] = new Set()
    } else if (char === '}' || char === ']') {
      path.pop()
    } else if (char === ',') {
      const position = path.at(-1)
      keyIsNext = typeof position === 'string'
      if (typeof position === 'number') path[path.length - 1] = position + 1
    } else if (char === '"') {
      const end = closingQuote(text, at)
      const raw = text.slice(at + 1, end)
      const hasEscapes = raw.includes('\\')
      const content: string = hasEscapes ? JSON.parse(`"${raw}"`) : raw
      if (keyIsNext) path[path.length - 1] = content
      if (keyIsNext && content === '__proto__') report('A key cannot be named __proto__.')
      if (keyIsNext && keysAtDepth[path.length]?.has(content)) report('This key is given twice.')
      if (keyIsNext) keysAtDepth[path.length]?.add(content)
      if (hasEscapes) report(textFault(content))
      keyIsNext = false
      at = end
    } else if (char === '-' || (char >= '0' && char <= '9')) {
      numberToken.lastIndex = at
      numberToken.test(text)
      report(numberFault(text.slice(at, numberToken.lastIndex)))
      at = numberToken.lastIndex - 1
    }
  }
  return issues
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0
    while (text[at - 1 - backslashes] === '\\') backslashes++
    if (backslashes % 2 === 0) return at
  }
  return text.length
}

function textFault(content: string): string | undefined {
  if (content.includes('\0')) return 'Text cannot hold the NUL character (U+0000).'
  if (!content.isWellFormed()) return 'Text cannot hold a lone surrogate (half of a UTF-16 pair).'
  return undefined
}

function numberFault(digits: string): string | undefined {
  if (!mayHoldInexactNumber.test(digits) || fitsDouble(digits)) return undefined
  return `The number ${printable(digits)} cannot be held exactly. Send it as a string, where the schema allows one.`
}
