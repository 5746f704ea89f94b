import type { ColumnType, Generated } from 'kysely'
import { z } from 'zod'
import { jsonObject, text, timestamp } from '../base/fields.ts'

/** What a caller writes. */
export const definitionSchema = z.object({
  name: text.nullable().default(null).describe('A label. It need not be unique.'),
  action: text,
  input: jsonObject.default({}).describe("The action's input."),
  cron: text.describe('Five fields, or six with seconds first, such as "30 2 * * *".'),
  timezone: text.default('UTC').describe('An IANA name, such as "America/New_York".'),
  priority: z.int().min(-100).max(100).default(0),
  paused: z.boolean().default(false),
})

const errorSchema = z.object({ code: z.string(), message: z.string() })

export const scheduleSchema = z
  .object({
    schedule_id: z.uuid(),
    ...definitionSchema.shape,
    agent_id: z.string().describe('The agent that its runs belong to.'),
    key_id: z.string().describe('The key that last wrote it, whose claims its runs have.'),
    next_run_at: timestamp.nullable().describe('Null while it is paused, and once its key is revoked.'),
    last_run_at: timestamp.nullable(),
    last_execution_id: z.uuid().nullable(),
    error: errorSchema.nullable().describe('Why it queues nothing. The failure of a run is on its execution.'),
    created_at: timestamp,
  })
  .meta({ id: 'Schedule' })

export type Definition = z.output<typeof definitionSchema>
export type Schedule = z.output<typeof scheduleSchema>
export type ScheduleError = z.output<typeof errorSchema>

export type ScheduleTables = {
  'acta.schedules': Omit<Definition, 'input'> & {
    tenant_id: string
    schedule_id: Generated<string>
    key_id: string
    agent_id: string
    input: ColumnType<Definition['input'], string, string>
    next_run_at: Date | null
    last_run_at: Date | null
    last_execution_id: string | null
    error: ScheduleError | null
    created_at: Generated<Date>
  }
}
