import { createHash } from 'node:crypto'
import { sql } from 'kysely'
import { z } from 'zod'
import { ActaError, invalidInput } from '../base/errors.ts'
import { jsonObject, stepBudget, text } from '../base/fields.ts'
import { stringifyJson } from '../base/json.ts'
import { parseTraceparent } from '../base/traceparent.ts'
import type { Database } from '../db/database.ts'
import { type Mergeable, Merger } from '../db/merger.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import { checkApart } from './check-apart.ts'
import { standingOn } from './read.ts'
import { difficulty, type Task, taskColumns } from './task.ts'

const limits = { depth: 10, children: 500, tree: 2000 }
const lines = z.array(z.string().min(1).max(2000)).max(50).default([])

export const newTask = z.object({
  goal: z.string().min(1).max(32_000),
  assignee_id: text.optional().describe('The agent that is to do it. The default is you.'),
  project_id: z.guid().optional().describe("A subtask is in its parent's."),
  parent_id: z.guid().optional(),
  priority: z
    .int()
    .min(-100)
    .max(100)
    .optional()
    .describe("Higher is claimed first. The default is the parent's, or 0."),
  constraints: lines,
  acceptance_criteria: lines,
  result_schema: jsonObject.optional().describe('JSON Schema 2020-12 that the result must fit.'),
  max_attempts: z.int().min(1).max(100).default(3).describe('It fails once this many leases have expired.'),
  difficulty: difficulty.optional().describe('Chooses between the models of its assignee. The default is normal.'),
  max_steps: stepBudget.optional().describe('Model calls, for it and all below it.'),
  max_tokens: z.int().min(1).optional().describe('Tokens in and out, for it and all below it.'),
  max_seconds: z.int().min(1).max(31_536_000).optional().describe('Time for it and all below it.'),
  max_depth: z.int().min(0).max(limits.depth).optional().describe('Levels of subtasks that models may add below it.'),
  idempotency_key: text.optional().describe('A repeat with the same key yields the first task.'),
  traceparent: z.string().optional().describe('W3C Trace Context.'),
})

type NewTask = z.output<typeof newTask>

const invalid = (path: string, message: string): ActaError => invalidInput([{ path, message }])
const refusals: Record<string, () => ActaError> = {
  mismatch: () => new ActaError('idempotency_mismatch', 'This idempotency key was used for a different task.'),
  no_assignee: () => invalid('assignee_id', 'There is no such agent.'),
  parent_finished: () => new ActaError('task_finished', 'The parent has finished, so it takes no more subtasks.'),
  too_deep: () => invalid('parent_id', `Subtasks can be nested ${limits.depth} deep.`),
  too_wide: () => invalid('parent_id', `A task can have ${limits.children} subtasks.`),
  too_large: () => invalid('parent_id', `A tree can have ${limits.tree} tasks.`),
}

const hashOf = (value: unknown): string => `\\x${createHash('sha256').update(stringifyJson(value)).digest('hex')}`
const keyHashOf = ({ agent_id }: Caller, key: string): string => hashOf([agent_id, key])
const writes = (role: string | null | undefined): boolean => role === 'owner' || role === 'member'

type Answer = Task & { verdict: string }

function storeTasks(database: Database, rows: Mergeable[]): Promise<Answer[]> {
  const tasks = `[${rows.map(({ json }) => json).join()}]`
  return database.asEngine(sql<Answer>`
    select verdict, ${taskColumns}
    from acta.create_tasks(${tasks}, ${JSON.stringify(limits)}) created, lateral (select (task).*) tasks order by place`)
}

/** Concurrent top-level tasks share a transaction, so that a burst of them keeps no connection from executions. */
export function taskCreator(database: Database): (caller: Caller, request: NewTask) => Promise<Task> {
  const merger = new Merger<Mergeable, Answer>({
    subject: 'Tasks',
    mergeLimit: { rows: 100, characters: 1_000_000 },
    waitingLimit: { rows: 10_000, characters: 64_000_000 },
    run: (rows) => storeTasks(database, rows),
  })
  return async (caller, request) => {
    const row = { json: await checkedRow(database, caller, request) }
    // A subtask goes alone, since it may have to wait for its tree.
    const [answer] = request.parent_id ? await storeTasks(database, [row]) : [await merger.add(row)]
    const { verdict, ...task } = answer as Answer
    const refusal = refusals[verdict]
    if (refusal) throw refusal()
    return task
  }
}

async function checkedRow(database: Database, caller: Caller, request: NewTask): Promise<string> {
  const { idempotency_key, traceparent, ...fields } = request
  await requirePlace(database, caller, request)
  if (fields.result_schema) await checkApart(caller.tenant_id, { schema: stringifyJson(fields.result_schema) })
  return stringifyJson({
    ...fields,
    tenant_id: caller.tenant_id,
    assigner_id: caller.agent_id,
    assignee_id: fields.assignee_id ?? caller.agent_id,
    trace_id: parseTraceparent(traceparent)?.traceId,
    ...(idempotency_key && { key_hash: keyHashOf(caller, idempotency_key), request_hash: hashOf(fields) }),
  })
}

export async function hasCreatedTask(database: Database, caller: Caller, idempotencyKey: string): Promise<boolean> {
  const rows = await database.asEngine(
    sql`select from acta.tasks where tenant_id = ${caller.tenant_id} and key_hash = ${keyHashOf(caller, idempotencyKey)}`,
  )
  return rows.length > 0
}

async function requirePlace(database: Database, caller: Caller, { parent_id, project_id }: NewTask): Promise<void> {
  if (parent_id) {
    const parent = await standingOn(database, caller, parent_id)
    if (!parent.oversees && !parent.is_assignee && !writes(parent.project_role)) {
      throw new ActaError('forbidden', 'This agent may only read the parent task.')
    }
    if (project_id && project_id.toLowerCase() !== parent.project_id) {
      throw invalid('project_id', "A subtask is in its parent's project.")
    }
  } else if (project_id) {
    const isAdmin = hasScope(caller, 'admin')
    const [project] = await database.asAgent(
      caller,
      isAdmin
        ? sql<{ role: string }>`select 'owner' as role from acta.projects where project_id = ${project_id}`
        : sql<{ role: string }>`select role from acta.my_projects where project_id = ${project_id}`,
    )
    if (!project) throw new ActaError('not_found', 'There is no such project.')
    if (!writes(project.role)) throw new ActaError('forbidden', 'A read-only member cannot add tasks to a project.')
  }
}
