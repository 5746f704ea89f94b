import { z } from 'zod'
import { actionKinds } from '../../actions/action-version.ts'
import { instant, text, timestamp } from '../../base/fields.ts'
import { queueStates } from '../../db/diagnostics.ts'
import { figuresSchema } from './figures.ts'
import { mostPoints, periodNames } from './range.ts'

export const statsQuery = z.object({
  from: instant.optional().describe('Count what finished at or after this time. The default is 24 hours before to.'),
  to: instant.optional().describe('And before this time. The default is now.'),
  action: text.optional().describe('Count only this action.'),
  interval: z.enum(periodNames).optional().describe(`Adds a series, of at most ${mostPoints} points.`),
})

const actionFigures = z.object({
  action: z.string(),
  kind: z.enum(actionKinds),
  target_ms: z.int().describe('Of the latest version that was counted, as is kind.'),
  ...figuresSchema.shape,
})

const point = z.object({
  starts_at: timestamp,
  ...figuresSchema.shape,
  backlog: z.int().describe("The tenant's most unfinished executions, of all actions, sampled every 15 seconds."),
})

export const statsSchema = z
  .object({
    from: timestamp.describe('The range that was counted: the one asked for, widened to whole periods.'),
    to: timestamp,
    total: figuresSchema,
    kinds: z.record(z.enum(actionKinds), figuresSchema),
    actions: z.array(actionFigures).describe('Those that finished anything in the range, by name.'),
    series: z.array(point).nullable().describe('Null without an interval.'),
    backlog: z.record(z.enum(queueStates), z.int()).describe("The tenant's unfinished executions now, of all actions."),
    oldest_ready_seconds: z.number().nullable(),
    workers: z.int().describe('How many are alive now. Tenants share them.'),
  })
  .meta({ id: 'Stats' })

export type StatsQuery = z.infer<typeof statsQuery>
export type Stats = z.infer<typeof statsSchema>
