import { z } from 'zod'
import { jsonObject, timestamp } from '../base/fields.ts'

export const eventTypes = ['decision', 'message', 'approval', 'audit'] as const
export const stepTypes = ['plan', 'execute', 'reflect'] as const
export const messageRoles = ['system', 'user', 'assistant', 'tool'] as const

export const traceIdField: z.ZodString = z.string().regex(/^[\da-f]{32}$/)

export const eventSchema = z
  .object({
    event_id: z.uuid(),
    type: z.enum(eventTypes),
    agent_id: z.string(),
    key_id: z.string().nullable(),
    trace_id: z.string(),
    task_id: z.string().nullable(),
    step: z.int().nullable().describe("The decisions of one step are one turn of the agent's model."),
    step_type: z.enum(stepTypes).nullable(),
    trigger: z.unknown().describe('What prompted the decision.'),
    reasoning: z.string().nullable(),
    role: z.enum(messageRoles).nullable(),
    content: z.unknown().describe("A message's text, or its list of parts."),
    tool: z.string().nullable(),
    tool_call_id: z.string().nullable(),
    parameters: z.unknown(),
    result: z.unknown(),
    input_hash: z.string().nullable().describe('As given, or SHA-256 of the stored parameters.'),
    model: z.string().nullable(),
    tokens: z.int().nullable(),
    input_tokens: z.int().nullable(),
    output_tokens: z.int().nullable(),
    latency_ms: z.number().nullable(),
    execution_id: z.uuid().nullable(),
    action: z.string().nullable().describe('The action that it concerns.'),
    operation: z.string().nullable().describe('The call that an approval or an audit records.'),
    data: jsonObject.nullable(),
    created_at: timestamp,
  })
  .meta({ id: 'Event' })

export type ActaEvent = z.infer<typeof eventSchema>

/** A row for `acta.append_events`. */
export interface NewEvent extends Partial<Omit<ActaEvent, 'event_id' | 'created_at'>> {
  tenant_id: string
  type: ActaEvent['type']
  agent_id: string
  idempotency_key?: string
}

declare module '../db/tables.ts' {
  interface Tables {
    'acta.events': Omit<ActaEvent, 'created_at'> & { tenant_id: string; created_at: Date }
  }
}
