import { z } from 'zod'
import { jsonObject, timestamp } from '../base/fields.ts'
import { type ExecutionStatus, executionOrigins, executionStatuses } from '../db/tables.ts'

export const executionErrorSchema = z
  .looseObject({
    code: z.string(),
    message: z.string(),
    precondition: z.string().optional().describe('The name of the false precondition.'),
    item: z.int().optional().describe('Which item of an atomic batch failed.'),
  })
  .meta({ id: 'ExecutionError' })

const approvalSchema = z
  .object({
    expires_at: timestamp,
    decision: z.enum(['approved', 'rejected']).nullable(),
    decided_by: z.string().nullable(),
    decided_at: timestamp.nullable(),
    note: z.string().nullable(),
  })
  .meta({ id: 'Approval' })

export const executionSchema = z
  .object({
    execution_id: z.uuid(),
    action: z.string(),
    action_version: z.int(),
    status: z.enum(executionStatuses),
    input: jsonObject,
    output: z.unknown(),
    error: executionErrorSchema.nullable(),
    attempts: z.int(),
    attempt_errors: z
      .array(z.looseObject({ attempt: z.int(), code: z.string(), message: z.string(), failed_at: timestamp }))
      .describe('The errors of the attempts that were retried.'),
    caller_id: z.string(),
    key_id: z.string().nullable().describe('The key that asked for it.'),
    state_key: z.string().nullable(),
    trace_id: z.string(),
    origin: z.enum(executionOrigins),
    parent_id: z.uuid().nullable().describe('The execution that it retries, undoes or follows, or its schedule.'),
    batch_id: z.uuid().nullable().describe('The first execution of its atomic batch.'),
    saga_id: z.uuid().nullable().describe('The first execution of its saga.'),
    approval: approvalSchema.nullable().describe('Null unless it needed approval.'),
    priority: z.int(),
    run_at: timestamp.nullable(),
    created_at: timestamp,
    started_at: timestamp.nullable(),
    finished_at: timestamp.nullable(),
    replayed: z.boolean().optional().describe('True where an idempotency key yielded an earlier execution.'),
  })
  .meta({ id: 'Execution' })

export type Execution = z.infer<typeof executionSchema>
export type ExecutionError = z.infer<typeof executionErrorSchema>

export function isFinal(status: ExecutionStatus): boolean {
  return status === 'success' || status === 'failed' || status === 'cancelled'
}
