import { sql } from 'kysely'
import { ActaError, invalidInput } from '../base/errors.ts'
import { stringifyJson } from '../base/json.ts'
import type { Database } from '../db/database.ts'
import type { Caller } from '../identity/caller.ts'
import { checkApart } from './check-apart.ts'
import { findOwnTask, leaseLost } from './lease.ts'
import { findTask, requireOversight } from './read.ts'
import type { Task } from './task.ts'

export const mostResultCharacters = 256_000

interface Report {
  id: string
  attempt?: number
}

interface Ending extends Report {
  status: 'completed' | 'failed' | 'cancelled'
  result?: string
  error?: Task['error']
  cancel_subtasks?: boolean
}

export async function completeTask(
  database: Database,
  caller: Caller,
  { result = null, ...report }: Report & { result?: unknown; cancel_subtasks: boolean },
): Promise<Task> {
  const { result_schema, finished_at } = await findOwnTask(database, caller, report.id)
  const json = stringifyJson(result)
  if (json.length > mostResultCharacters) {
    throw invalidInput([{ path: 'result', message: `It can have ${mostResultCharacters} characters. Use a blob.` }])
  }
  if (result_schema && !finished_at) {
    await checkApart(caller.tenant_id, { schema: stringifyJson(result_schema), result: json })
  }
  return finish(database, caller, { ...report, status: 'completed', result: json })
}

export async function failTask(
  database: Database,
  caller: Caller,
  { reason = 'Its assignee gave up.', ...report }: Report & { reason?: string },
): Promise<Task> {
  await findOwnTask(database, caller, report.id)
  return finish(database, caller, { ...report, status: 'failed', error: { code: 'failed', message: reason } })
}

export async function cancelTask(database: Database, caller: Caller, id: string): Promise<Task> {
  await requireOversight(database, caller, id, 'cancel')
  const error = { code: 'cancelled', message: `Cancelled by ${caller.agent_id}.` }
  return finish(database, caller, { id, status: 'cancelled', error })
}

async function finish(database: Database, caller: Caller, ending: Ending): Promise<Task> {
  const { id, attempt = null, status, result = null, error, cancel_subtasks = true } = ending
  const [answer] = await database.asEngine(
    sql<{ verdict: string }>`select acta.finish_task(
      ${caller.tenant_id}, ${id}, ${attempt}, ${status}, ${result}, ${error ? JSON.stringify(error) : null}, ${cancel_subtasks}) as verdict`,
    { timeoutMs: 30_000 },
  )
  if (answer?.verdict === 'open_subtasks') {
    throw new ActaError('open_subtasks', 'It has open subtasks. Wait for them, or send cancel_subtasks: true.')
  }
  const task = await findTask(database, caller, id)
  if (answer?.verdict !== 'done') throw leaseLost(task)
  return task
}
