import { sql } from 'kysely'
import { z } from 'zod'
import type { Database } from '../db/database.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { newTask, taskCreator } from '../tasks/create.ts'

/** The toolbox fills these from the call's context, and hides them from the model. */
const headers = { task_id: 'task', idempotency_key: 'idempotency-key' }
const context = { task_id: z.guid(), idempotency_key: z.string() }
const common = { tag: 'Tasks', scopes: ['execute'], http: { method: 'POST', path: '/', headers } } as const

const mostShownCharacters = 100_000

export interface Subtasks {
  open: number
  subtasks: unknown[]
}

/** What a model may do about its own task. They are tools only: no route leads to them. */
export function taskTools(database: Database): Operation[] {
  const createTask = taskCreator(database)
  const { goal, assignee_id, constraints, acceptance_criteria, result_schema, difficulty, max_steps } = newTask.shape
  return [
    operation({
      ...common,
      name: 'create_subtask',
      tool: { effect: 'adds' },
      summary: 'Split off a part of your task, or delegate it to another agent',
      description: 'It starts at once, knows only what you write here, and spends your budget.',
      input: z.object({
        goal,
        assignee_id,
        constraints,
        acceptance_criteria,
        result_schema,
        difficulty,
        max_steps,
        ...context,
      }),
      output: z.object({ task_id: z.guid() }),
      async run({ task_id: parent_id, ...fields }, caller) {
        const { task_id } = await createTask(caller, newTask.parse({ ...fields, parent_id }))
        return { task_id }
      },
    }),
    operation({
      ...common,
      name: 'wait_for_subtasks',
      tool: { effect: 'reads' },
      audit: false,
      summary: 'Wait until all of your subtasks have ended, and read their results',
      input: z.object(context),
      output: z.object({ open: z.int(), subtasks: z.array(z.unknown()) }),
      async run({ task_id }, caller): Promise<Subtasks> {
        const subtasks = await database.asAgent(
          caller,
          sql<{ status: string }>`
            select task_id, assignee_id, left(goal, 200) as goal, status, error,
              case when length(result::text) <= ${mostShownCharacters} / count(*) over () then result
                else to_jsonb(left(result::text, (${mostShownCharacters} / count(*) over ())::integer) || ' [cut short]') end as result
            from acta.tasks where parent_id = ${task_id} order by created_at`,
        )
        const open = subtasks.filter(({ status }) => status === 'pending' || status === 'in_progress').length
        return { open, subtasks }
      },
    }),
    operation({
      ...common,
      name: 'give_up',
      tool: { effect: 'changes' },
      audit: false,
      summary: 'End your task as failed, because it cannot be done',
      input: z.object({ reason: z.string().min(1).max(4000), ...context }),
      output: z.object({ reason: z.string() }),
      // The loop ends the task, under its lease.
      run: async ({ reason }) => ({ reason }),
    }),
  ]
}
