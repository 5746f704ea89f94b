import { masked } from '../actions/schema/secrets.ts'
import { ActaError, invalidInput } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import type { Execution } from './execution.ts'
import { maskExecutionFor, type Viewer } from './mask.ts'
import { readExecution } from './read.ts'

/** Masks the execution that an operation answers with, or that its refusal carries. */
export async function maskAnswer(database: Database, viewer: Viewer, answer: Promise<Execution>): Promise<Execution> {
  const execution = await answer.catch(async (error: unknown) => {
    if (!(error instanceof ActaError && error.details.execution)) throw error
    const shown = await maskExecutionFor(database, viewer, error.details.execution as Execution)
    throw new ActaError(error.code, error.message, { ...error.details, execution: shown })
  })
  return maskExecutionFor(database, viewer, execution)
}

/** A retry checks a stored input again, and the refusal quotes it to an admin who did not send it. */
export async function maskInputRefusal(
  database: Database,
  viewer: Viewer,
  id: string,
  error: unknown,
): Promise<unknown> {
  if (!(error instanceof ActaError && error.errors)) return error
  const execution = await readExecution(database, viewer.tenant_id, id)
  if (!execution || (await maskExecutionFor(database, viewer, execution)) === execution) return error
  return invalidInput(error.errors.map(({ path }) => ({ path, message: masked })))
}
