import { type Kysely, sql } from 'kysely'
import pg from 'pg'
import { UserError } from '../../base/user-error.ts'
import { isUnavailable } from '../../db/faults.ts'
import type { Tables } from '../../db/tables.ts'

export type Transaction = Kysely<Tables>

/** Runs statements whose every name and text is already quoted. */
export async function runScript(trx: Transaction, ...statements: string[]): Promise<void> {
  await sql.raw(statements.join(';\n')).execute(trx)
}

const inputAdvice = `To use the action's input, write \${input.field}.`
const castAdvice = "Cast a placeholder in SQL, or name an input field's type with .meta({ pg: 'type' })."

const advice: Record<string, string> = {
  '42P01': 'Check the name, or create the table before deploying.',
  '42703': 'Check the name, or add the column before deploying.',
  '42501': "If a function needs this, add it to the action's grants, as in { audit_log: ['insert'] }.",
  '42804': castAdvice,
  '42883': castAdvice,
  '42P10': 'Check the columns against the table and its unique indexes.',
}

/** Turns PostgreSQL's refusal of an author's SQL into a UserError, and leaves the transaction usable. */
export function attempt<Result>(trx: Transaction, work: () => Promise<Result>): Promise<Result> {
  return undoOnError(trx, async () => {
    await runScript(trx, 'savepoint attempt')
    const result = await work()
    await runScript(trx, 'release attempt')
    return result
  })
}

/** The same, in one round trip. The script must parse, or the savepoint is never made. */
export function attemptScript(trx: Transaction, ...statements: string[]): Promise<void> {
  return undoOnError(trx, () => runScript(trx, 'savepoint attempt', ...statements, 'release attempt'))
}

/** `work` must begin by making the savepoint `attempt`. */
export async function undoOnError<Result>(trx: Transaction, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work()
  } catch (error) {
    if (!(error instanceof pg.DatabaseError) || isUnavailable(error)) throw error
    await runScript(trx, 'rollback to attempt', 'release attempt')
    const fix = error.message.endsWith('entry for table "input"') ? inputAdvice : advice[error.code ?? '']
    throw new UserError([`${error.message}.`, error.detail, error.hint, fix].filter(Boolean).join(' '))
  }
}
