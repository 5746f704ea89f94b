import { type ScanToken, scanSync } from 'libpg-query'
import { UserError } from '../../base/user-error.ts'
import type { QueryStep } from '../language/program.ts'
import { isUpsert } from './analyse.ts'
import { type Block, type Code, code, parameterize, quote, quoteName, raise, when, withStatement } from './code.ts'
import type { CheckedStatement, Compiler } from './compiler.ts'

/** Refuses an update or delete that reaches further than its step says it may. */
export async function checkReach(step: QueryStep, statement: CheckedStatement, { schema }: Compiler): Promise<void> {
  const { sql, unfiltered, altersRows, alteringCtes } = statement
  if (step.options.allRows || (!altersRows && alteringCtes.every(({ ctequery }) => ctequery && isUpsert(ctequery))))
    return
  if (unfiltered) {
    throw withStatement(
      `This has no where clause that tells rows apart, so it changes every row of ${unfiltered}. ` +
        "Add one, or say that you mean it with the step's option { allRows: true }.",
      sql,
    )
  }
  if (step.options.scan) return
  const { text, types } = parameterize(sql)
  await schema.requireIndexes(text, types).catch((error: unknown) => {
    throw error instanceof UserError ? withStatement(error.message, sql) : error
  })
}

// PostgreSQL reports no count for an entry of a with clause, so each row that one returns adds to a setting.
const tally = `current_setting('acta.altered_rows')::bigint`
const setTally = (value: string): string => `set_config('acta.altered_rows', (${value})::text, true)`

/** Wraps `run` so that it fails past `maxRows`. `count` is the number of rows of the statement itself. */
export function capRows(step: QueryStep, statement: CheckedStatement, maxRows: number, run: Block, count: Code): Block {
  const inCtes = statement.alteringCtes.length > 0
  // A step that takes one row has already failed on a second.
  const own = (statement.altersRows || statement.upserts) && (inCtes || step.kind === 'run' || step.kind === 'many')
  if (!own && !inCtes) return run
  const total = own && inCtes ? code`(${count} + ${tally})` : own ? count : [tally]
  const text = `A statement (${step.place}) touched %s rows, and the action's maxRows is ${maxRows}.`
  return [
    ...(inCtes ? [code`perform ${setTally('0')};`] : []),
    ...run,
    ...when(code`${total} > ${String(maxRows)}`, raise('too_many_rows', code`format(${quote(text)}, ${total})`)),
  ]
}

/**
 * Makes the with clause keep the tally. `gone as (delete … returning id)` becomes
 * `altered (c0) as (delete … returning id, tally), gone as (select c0 as id from altered)`, so that `*` is unchanged.
 */
export async function tallyCtes(statement: CheckedStatement, compiler: Compiler): Promise<Code> {
  if (statement.alteringCtes.length === 0) return statement.sql
  const { text, variables } = parameterize(statement.sql)
  const { tokens } = scanSync(text)
  const original: Code[] = tokens.map((token, index) => [
    index > 0 && tokens[index - 1]?.end !== token.start ? ' ' : '',
    (token.tokenName === 'PARAM' && variables[Number(token.text.slice(1)) - 1]) || token.text,
  ])
  const pieces = [...original]
  const addRow = setTally(`${tally} + 1`)

  for (const { ctename, ctequery, location } of statement.alteringCtes) {
    const start = tokens.findIndex((token) => token.start === location)
    const { open, close } = findBody(tokens, start)
    if (!Object.values(ctequery ?? {}).some((query) => 'returningClause' in query)) {
      pieces[close] = [` returning ${addRow})`]
      continue
    }
    const first = tokens.findIndex((token) => token.text !== '(')
    const upToHere = original.slice(first, close + 1).flat()
    const { columns } = await compiler.check(code`${upToHere} select * from ${quoteName(ctename as string)}`)
    const altered = `acta_altered${start}`
    const numbered = columns.map((_, index) => `c${index}`).join(', ')
    const named = columns.map(({ name }, index) => `c${index} as ${quoteName(name)}`).join(', ')
    const [head, body] = [original.slice(start, open).flat(), original.slice(open, close).flat()]
    pieces.fill([], start, close + 1)
    pieces[start] = code` ${altered} (${numbered}) as${body}, ${addRow}),${head} (select ${named} from ${altered})`
  }
  return (await compiler.check(pieces.flat(), statement.sql)).sql
}

/** The parentheses around the query of the entry whose name is at `start`. */
function findBody(tokens: ScanToken[], start: number): { open: number; close: number } {
  const as = tokens.findIndex(({ text }, index) => index > start && text.toLowerCase() === 'as')
  const open = tokens.findIndex(({ text }, index) => index > as && text === '(')
  let depth = 0
  const close = tokens.findIndex(({ text }, index) => {
    if (index >= open) depth += Number(text === '(') - Number(text === ')')
    return index > open && depth === 0
  })
  return { open, close }
}
