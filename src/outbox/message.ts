import { z } from 'zod'
import { timestamp } from '../base/fields.ts'

export const messageStatuses = ['pending', 'delivered', 'dead', 'withdrawn'] as const
export type MessageStatus = (typeof messageStatuses)[number]

const attemptSchema = z.object({
  attempt: z.int(),
  started_at: timestamp,
  duration_ms: z.number(),
  http_status: z.int().nullable(),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
})

const replySchema = z.object({
  status: z.int(),
  body: z.unknown().describe('JSON if it reads as that, or else text. Null if empty or too large.'),
  too_large: z.literal(true).optional(),
})

const handlerRun = z.object({ execution_id: z.string().optional(), error: z.string().optional() })
const handledSchema = z.object({ on_reply: handlerRun.optional(), on_failure: handlerRun.optional() })

export const messageSchema = z
  .object({
    message_id: z.string(),
    destination: z.string(),
    execution_id: z.string().nullable().describe('What sent it. Null for a subscription.'),
    caller_id: z.string().nullable(),
    trace_id: z.string(),
    status: z.enum(messageStatuses),
    attempts: z.int().describe('Those begun. Unless this is 0, the message may have arrived, whatever its status.'),
    history: z.array(attemptSchema).describe('The last 20 attempts that ended.'),
    handled: handledSchema.nullable().describe('The executions queued for onReply and onFailure.'),
    next_attempt_at: timestamp.nullable().describe('Null once finished, and during an attempt.'),
    created_at: timestamp,
    finished_at: timestamp.nullable(),
    payload: z.unknown().describe('Null unless the key is of the agent that caused it, or has the admin scope.'),
    reply: replySchema.nullable().describe('To the last attempt. Shown as the payload is.'),
  })
  .meta({ id: 'OutboxMessage' })

export type Attempt = z.infer<typeof attemptSchema>
export type Reply = z.infer<typeof replySchema>
export type Handled = z.infer<typeof handledSchema>
export type Message = z.infer<typeof messageSchema>
