import {
  createQueryId,
  type OperationNodeSource,
  PostgresQueryCompiler,
  type RawNode,
  type RootOperationNode,
} from 'kysely'
import { type ScanToken, scanSync } from 'libpg-query'
import { UserError } from '../../base/user-error.ts'
import { referenceOf, spreadPrefix } from '../language/placeholder.ts'
import { type Code, code, quoteName } from './code.ts'

/** Renders what an author put in `${…}`. `list` is true where `in` can take it as a list. */
export type Interpolate = (value: unknown) => Promise<{ sql: Code; list: boolean }>

const firstMarker = 987_000_000
const markerPattern = /\$(987\d{6})/

/** Leaves a parameter wherever a value goes, so that PostgreSQL's own scanner can say where each one stands. */
class MarkingCompiler extends PostgresQueryCompiler {
  readonly values: unknown[] = []

  protected override appendValue(value: unknown): void {
    // Digits are safe anywhere, as in interval '${days} days'.
    if (Number.isSafeInteger(value) && (value as number) >= 0) this.append(String(value))
    else this.append(`$${firstMarker + this.values.push(value) - 1}`)
  }

  /** A comment at the end of a nested piece must not swallow the rest of the outer line. */
  protected override visitRaw(node: RawNode): void {
    super.visitRaw(node)
    if (/(^|\s)--[^\n]*$/.test(node.sqlFragments.join('?'))) this.append('\n')
  }

  protected override appendImmediateValue(value: unknown): void {
    this.appendValue(value)
  }
}

/** An author's SQL on one line, with its values filled in, and without comments or a closing semicolon. */
export async function renderFragment(source: OperationNodeSource, interpolate: Interpolate): Promise<Code> {
  const compiler = new MarkingCompiler()
  const text = compiler.compileQuery(source.toOperationNode() as RootOperationNode, createQueryId()).sql
  const markedValue = (digits: string): unknown => compiler.values[Number(digits) - firstMarker]
  const label = (digits: string): string => `\${${referenceOf(markedValue(digits))?.label ?? '…'}}`
  const refuse = (problem: string): UserError => {
    const statement = text.replace(new RegExp(markerPattern, 'g'), (_, digits: string) => label(digits))
    return new UserError(`${problem}\n  ${statement.trim().replace(/\s+/g, ' ')}`)
  }

  const tokens = scan(text, refuse)
  const pieces: Code[] = []
  for (const [index, token] of tokens.entries()) {
    const digits = markerPattern.exec(token.text)?.[1]
    if (token.tokenName === 'PARAM' && !digits) throw refuse(`${token.text} has no value. Write \${input.field}.`)
    if (token.tokenName !== 'PARAM' && digits) {
      throw refuse(`${label(digits)} is inside SQL quotes or a name. Take it out, and join text with || or format().`)
    }
    const space = index > 0 && tokens[index - 1]?.end !== token.start ? ' ' : ''
    if (!digits) {
      pieces.push([space, confusesPlpgsql(tokens, index) ? quoteName(token.text.toLowerCase()) : token.text])
      continue
    }
    const { sql, list } = await interpolate(markedValue(digits))
    pieces.push(list ? rewriteIn(tokens, index, pieces, sql, space) : code`${space}${sql}`)
  }
  return pieces.flat()
}

function scan(text: string, refuse: (problem: string) => UserError): ScanToken[] {
  if (text.includes(spreadPrefix)) throw new UserError('db cannot take a whole row as its values. Name each column.')
  if (text.includes('\0')) throw refuse('SQL cannot hold NUL.')
  let tokens: ScanToken[]
  try {
    tokens = scanSync(text).tokens.filter(({ tokenName }) => !tokenName.endsWith('_COMMENT'))
  } catch (error) {
    throw refuse(`${(error as Error).message}.`)
  }
  while (tokens.at(-1)?.text === ';') tokens.pop()
  if (tokens.length === 0) throw refuse('The SQL is empty.')
  if (tokens.some((token) => token.text === ';'))
    throw refuse('This is more than one statement. Give each its own step.')
  return tokens
}

const wordAt = (tokens: ScanToken[], index: number): string | undefined => tokens[index]?.text.toLowerCase()

/** Names that SQL allows bare, but that PL/pgSQL would take for its own keywords. */
function confusesPlpgsql(tokens: ScanToken[], index: number): boolean {
  const word = wordAt(tokens, index)
  if (word === 'into') return ['as', '.'].includes(wordAt(tokens, index - 1) ?? '')
  return word === 'loop' || (index === tokens.length - 1 && (word === 'insert' || word === 'merge'))
}

/** `x in ${list}` and `x in (${list})` become `x = any(list)`, by changing the pieces already rendered. */
function rewriteIn(tokens: ScanToken[], index: number, pieces: Code[], list: Code, space: string): Code {
  const wrapped = wordAt(tokens, index - 1) === '(' && wordAt(tokens, index + 1) === ')'
  const operator = index - (wrapped ? 2 : 1)
  if (wordAt(tokens, operator) !== 'in') return code`${space}${list}`
  const negated = wordAt(tokens, operator - 1) === 'not'
  if (negated) pieces[operator - 1] = []
  pieces[operator] = [negated ? ' <> all' : ' = any']
  return wrapped ? list : code`(${list})`
}
