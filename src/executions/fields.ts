import { z } from 'zod'
import { instant, text } from '../base/fields.ts'

export const waitField = z.number().min(0).max(60).optional().describe('Seconds to wait for a final status.')

export const callFields = {
  name: text,
  input: z.unknown().describe("The action's input."),
  expected_version: z
    .int()
    .min(0)
    .optional()
    .describe("Fail unless the action's state is at this version; 0 if none yet."),
}

export const queueingFields = {
  wait: waitField,
  priority: z.int().min(-100).max(100).optional().describe('Higher goes first within the tenant. The default is 0.'),
  run_at: instant.optional().describe('Do not start before this time.'),
  idempotency_key: text.optional().describe('A repeat with the same key yields the first execution.'),
  task_id: z.guid().optional().describe('An open task of yours. Cancelling it cancels this too.'),
  traceparent: z.string().optional().describe('W3C Trace Context.'),
}
