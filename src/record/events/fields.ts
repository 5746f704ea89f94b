import { z } from 'zod'
import { jsonObject } from '../../base/fields.ts'
import { messageRoles, stepTypes, traceIdField } from '../../events/event.ts'

/** Short enough for an index, whatever its characters. */
const name = z.string().min(1).max(256)
const count = z.int().min(0).max(1_000_000_000)

/** What a caller may say of an event. Who wrote it, and when, is never theirs to say. */
export const sentEvent = z
  .object({
    type: z.enum(['decision', 'message']).describe('The default is decision.'),
    trace_id: traceIdField.describe("The default is the traceparent's, the execution's, or a new one."),
    task_id: name,
    step: count.describe("The decisions of one step are one turn of the agent's model."),
    step_type: z.enum(stepTypes),
    trigger: z.unknown().describe('What prompted the decision.'),
    reasoning: z.string().nullable(),
    role: z.enum(messageRoles).describe('Required of a message.'),
    content: z.unknown().describe("A message's text, or its list of parts."),
    tool: name.describe("If it names an action, that action's sensitive fields are masked."),
    tool_call_id: name,
    parameters: z.unknown(),
    result: z.unknown(),
    input_hash: name.describe('The default is SHA-256 of the stored parameters.'),
    model: name,
    tokens: count.describe('The default is the sum of input_tokens and output_tokens.'),
    input_tokens: count,
    output_tokens: count,
    latency_ms: z.number().min(0),
    execution_id: z.guid().describe('The execution that it led to.'),
    data: jsonObject.describe('Anything else.'),
  })
  .partial()

export type SentEvent = z.output<typeof sentEvent>

export const sendingFields = {
  idempotency_key: name.optional().describe('A repeat with the same key yields the first answer.'),
  traceparent: z.string().optional().describe('W3C Trace Context.'),
}
