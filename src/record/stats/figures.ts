import { sql } from 'kysely'
import { z } from 'zod'
import { Histogram } from './histogram.ts'

const latency = z.number().nullable()

export const figuresSchema = z.object({
  count: z.int().describe('Executions that finished.'),
  outcomes: z.object({ success: z.int(), failed: z.int(), cancelled: z.int() }),
  refused: z.int().describe('How many of the failed had a false precondition.'),
  mean_ms: latency,
  p50_ms: latency.describe('Percentiles are within 5%. Null where nothing was timed.'),
  p95_ms: latency,
  p99_ms: latency,
  met_target: z.number().nullable().describe("The share, from 0 to 1, that finished within their action's target."),
})

export type Figures = z.infer<typeof figuresSchema>

export type Sums = Record<'success' | 'failed' | 'refused' | 'cancelled' | 'met_target' | 'total_ms', number> & {
  histogram: string
}

/** Merges rows of `acta.stats` or `acta.stats_totals` into `Sums`, which can be merged again. */
export const sums = sql`
  sum(success)::float8 as success, sum(failed)::float8 as failed, sum(refused)::float8 as refused,
  sum(cancelled)::float8 as cancelled, sum(met_target)::float8 as met_target, sum(total_ms) as total_ms,
  sum(histogram) as histogram`

const nothing: Sums = { success: 0, failed: 0, refused: 0, cancelled: 0, met_target: 0, total_ms: 0, histogram: '0' }

export function figuresOf(row: Sums = nothing): Figures {
  const { success, failed, cancelled, refused } = row
  const timed = new Histogram(row.histogram)
  return {
    count: success + failed + cancelled,
    outcomes: { success, failed, cancelled },
    refused,
    mean_ms: timed.count > 0 ? Number((row.total_ms / timed.count).toFixed(3)) : null,
    p50_ms: timed.percentileMs(50),
    p95_ms: timed.percentileMs(95),
    p99_ms: timed.percentileMs(99),
    met_target: timed.count > 0 ? row.met_target / timed.count : null,
  }
}
