import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { jsonObject, timestamp } from '../base/fields.ts'

export const taskStatus = z.enum(['pending', 'in_progress', 'completed', 'failed', 'cancelled'])

export const difficulty = z.enum(['easy', 'normal', 'hard'])

export const taskSchema = z
  .object({
    task_id: z.uuid(),
    status: taskStatus,
    goal: z.string(),
    constraints: z.array(z.string()),
    acceptance_criteria: z.array(z.string()),
    result_schema: jsonObject.nullable(),
    result: z.unknown(),
    error: z.object({ code: z.string(), message: z.string() }).nullable(),
    assigner_id: z.string(),
    assignee_id: z.string(),
    project_id: z.uuid().nullable(),
    parent_id: z.uuid().nullable(),
    root_id: z.uuid(),
    depth: z.int(),
    priority: z.int(),
    trace_id: z.string(),
    attempt: z.int().describe('How often it has been claimed. Send it back when you renew or report.'),
    max_attempts: z.int(),
    paused: z.boolean(),
    difficulty,
    max_steps: z.int().nullable(),
    max_tokens: z.int().nullable(),
    max_seconds: z.int().nullable(),
    max_depth: z.int().nullable(),
    used: z.object({ steps: z.int(), tokens: z.int() }).describe('By models, for it and all below it.'),
    waiting_for: z
      .object({ kind: z.enum(['subtasks', 'execution']), execution_id: z.uuid().optional() })
      .nullable()
      .describe("What a model's task is parked on, such as an execution that awaits approval."),
    lease_expires_at: timestamp.nullable(),
    created_at: timestamp,
    started_at: timestamp.nullable(),
    finished_at: timestamp.nullable(),
  })
  .meta({ id: 'Task' })

export type Task = z.infer<typeof taskSchema>

export const taskColumns: RawBuilder<unknown> = sql`
  task_id, status, goal, constraints, acceptance_criteria, result_schema, result, error, assigner_id, assignee_id,
  project_id, parent_id, root_id, cardinality(path) - 1 as depth, priority, replace(trace_id::text, '-', '') as trace_id,
  attempts as attempt, max_attempts, case when leased then acta.iso_time(due_at) end as lease_expires_at,
  paused, difficulty, max_steps, max_tokens::double precision as max_tokens, max_seconds, max_depth,
  (select jsonb_build_object('steps', coalesce(max(steps), 0), 'tokens', coalesce(max(tokens), 0))
    from (select tenant_id as tenant, task_id as task, steps, tokens from acta.task_usage) usage
    where tenant = tenant_id and task = task_id) as used,
  case when finished_at is not null then null
    when awaited_execution is not null then jsonb_build_object('kind', 'execution', 'execution_id', awaited_execution)
    when awaits_subtasks then jsonb_build_object('kind', 'subtasks') end as waiting_for,
  acta.iso_time(created_at) as created_at, acta.iso_time(started_at) as started_at,
  acta.iso_time(finished_at) as finished_at`
