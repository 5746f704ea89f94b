import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import type { Caller } from '../identity/caller.ts'
import type { CallOptions } from './prepare.ts'

/** Adds the task's trace to a call. An assignee never changes, so only whether the task is open needs a lock. */
export async function withinTask<Request extends CallOptions>(
  database: Database,
  request: Request,
  caller: Caller,
): Promise<Request> {
  const [task] = await database.asAgent(
    caller,
    sql<{ assignee_id: string; trace_id: string }>`
      select assignee_id, replace(trace_id::text, '-', '') as trace_id from acta.tasks where task_id = ${request.task_id}`,
  )
  if (!task) throw new ActaError('not_found', 'There is no such task.')
  if (task.assignee_id !== caller.agent_id) {
    throw new ActaError('forbidden', "Only a task's assignee can execute actions for it.")
  }
  return { ...request, task_trace_id: task.trace_id }
}

export function refuseFinishedTask(error: unknown): never {
  if ((error as { code?: unknown }).code !== 'AC990') throw error
  throw new ActaError('task_finished', 'The task has finished, so it takes no more executions.')
}
