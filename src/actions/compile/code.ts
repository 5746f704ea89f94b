import pg from 'pg'
import { UserError } from '../../base/user-error.ts'

/** A PL/pgSQL variable or record field. When a statement is checked, a parameter of its type takes its place. */
export interface Variable {
  name: string
  type: string
  /** How the author wrote it. */
  label: string
  /** Declares it in every function that uses it. */
  declaration?: string
}

export type Code = readonly (string | Variable)[]

/** Lines of PL/pgSQL. A nested block is indented. */
export type Block = (Code | { indented: Block })[]

export function code(texts: TemplateStringsArray, ...pieces: (string | Variable | Code)[]): Code {
  return texts.flatMap((text, index) => [text, pieces[index] ?? ''].flat())
}

export function join(pieces: readonly Code[], separator: string): Code {
  return pieces.flatMap((piece, index) => (index === 0 ? piece : [separator, ...piece]))
}

export function print(source: Code, name: (variable: Variable) => string = (variable) => variable.name): string {
  return source.map((piece) => (typeof piece === 'string' ? piece : name(piece))).join('')
}

export function printBlock(block: Block, indent = ''): string {
  return block
    .map((line) => ('indented' in line ? printBlock(line.indented, `${indent}  `) : `${indent}${print(line)}\n`))
    .join('')
}

export function variablesIn(block: Block): Variable[] {
  const all = block.flatMap((line) =>
    'indented' in line ? variablesIn(line.indented) : line.filter((piece) => typeof piece !== 'string'),
  )
  return [...new Map(all.map((variable) => [variable.name, variable])).values()]
}

/** The statement with $1, $2 and so on in place of its variables. */
export function parameterize(sql: Code): { text: string; variables: Variable[]; types: string[] } {
  const variables = variablesIn([sql])
  const text = print(sql, ({ name }) => `$${variables.findIndex((variable) => variable.name === name) + 1}`)
  return { text, variables, types: variables.map(({ type }) => type) }
}

export function quote(text: string): string {
  if (/[\0\p{Surrogate}]/u.test(text)) {
    throw new UserError(`PostgreSQL cannot store ${JSON.stringify(text)}: it holds NUL or a lone surrogate.`)
  }
  return pg.escapeLiteral(text)
}

export const quoteName: (name: string) => string = pg.escapeIdentifier

/** Fails the execution. The engine hands `errorCode` and `message` to the caller. */
export function raise(errorCode: string, message: Code): Code {
  return code`raise exception using errcode = 'AC001', detail = ${quote(errorCode)}, message = ${message};`
}

export function when(condition: Code, ...body: Block): Block {
  return [code`if ${condition} then`, { indented: body }, code`end if;`]
}

export function withStatement(problem: string, sql: Code): UserError {
  return new UserError(`${problem}\n  ${print(sql, ({ label }) => `\${${label}}`)}`)
}
