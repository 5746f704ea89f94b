import { z } from 'zod'
import type { DeployedAction } from '../actions/catalog.ts'
import { jsonObject, timestamp } from '../base/fields.ts'
import type { SharedPool } from '../db/shared-pool.ts'
import { look } from './look.ts'
import type { NewExecution } from './prepare.ts'
import { describeCheck, validate, validationSchema } from './validate.ts'

const followUpSchema = z.object({
  kind: z.literal('follow_up'),
  action: z.string(),
  input: jsonObject,
  run_at: timestamp.nullable(),
})

const messageSchema = z.object({
  kind: z.literal('message'),
  destination: z.string(),
  payload: z.unknown(),
  on_reply: z.string().nullable(),
  on_failure: z.string().nullable(),
})

export const previewSchema = validationSchema
  .extend({
    output: z.unknown(),
    steps: z.array(z.object({ rows: z.int() })).describe('The rows that each step of the effect read or wrote.'),
    state: z.object({ state_key: z.string(), before: jsonObject.nullable(), after: jsonObject.nullable() }).nullable(),
    messages: z.array(z.discriminatedUnion('kind', [followUpSchema, messageSchema])).describe('What it would send on.'),
  })
  .meta({ id: 'Preview' })

export type Preview = z.infer<typeof previewSchema>

/** Runs the action on live data, and rolls it back. */
export async function preview(reads: SharedPool, action: DeployedAction, execution: NewExecution): Promise<Preview> {
  const result = await look(reads, action, execution, 'preview')
  if (!result.preview) {
    // An error ended the run, and only a check alone can tell whether that came before the preconditions or after.
    const check = await validate(reads, action, execution)
    return {
      ...check,
      valid: false,
      error: result.error ?? undefined,
      output: null,
      steps: [],
      state: null,
      messages: [],
    }
  }
  const { step_rows, state_key, before, after, messages } = result.preview
  return {
    ...describeCheck(action, result),
    output: result.output,
    steps: step_rows.map((rows) => ({ rows })),
    state: state_key === null ? null : { state_key, before, after },
    messages,
  }
}
