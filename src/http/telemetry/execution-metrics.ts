import { sql } from 'kysely'
import type { Metric } from 'prom-client'
import type { Database } from '../../db/database.ts'
import { type Sums, sums } from '../../record/stats/figures.ts'
import { edgeMs, Histogram } from '../../record/stats/histogram.ts'
import type { Metrics } from '../metrics.ts'

type Total = Sums & { action: string }

const durationName = 'acta_execution_duration_seconds'
/** Every eighth of the statistics' own buckets, from 1 ms to 100 s: 1, 2.15 and 4.64 times each power of ten. */
const shownBuckets = Array.from({ length: 16 }, (_, index) => 24 + 8 * index)

/** Read from the database's own totals, so that they miss no way to finish, and outlive every process. */
export function watchExecutions(metrics: Metrics, database: Database): void {
  const finished = metrics.counter('acta_executions_total', 'Finished executions.', ['action', 'outcome'])
  const inTime = metrics.counter('acta_executions_met_target_total', 'Those that met the time target.', ['action'])
  let totals: Total[] = []

  metrics.beforeScrape(async () => {
    totals = await database.asEngine(sql<Total>`
      select name as action, ${sums} from acta.stats_totals join acta.actions using (action_id) group by 1 order by 1`)
    finished.reset()
    inTime.reset()
    for (const { action, success, failed, refused, cancelled, met_target } of totals) {
      const outcomes = { success, refused, failed: failed - refused, cancelled }
      for (const [outcome, count] of Object.entries(outcomes)) finished.inc({ action, outcome }, count)
      inTime.inc({ action }, met_target)
    }
  })

  // A prom-client histogram can only observe one value at a time, but its registry takes anything with a name and get.
  const help = 'From when an execution was free to run until it finished.'
  const get = async (): Promise<object> => ({
    name: durationName,
    help,
    type: 'histogram',
    values: totals.flatMap(samplesOf),
  })
  metrics.registry.registerMetric({ name: durationName, get } as unknown as Metric)
}

function samplesOf({ action, histogram, total_ms }: Total): object[] {
  const timed = new Histogram(histogram)
  const sample = (suffix: string, value: number, labels = {}): object => ({
    metricName: `${durationName}_${suffix}`,
    labels: { ...labels, action },
    value,
  })
  return [
    ...shownBuckets.map((bucket) =>
      sample('bucket', timed.countThrough(bucket), { le: Number((edgeMs(bucket) / 1000).toPrecision(4)) }),
    ),
    sample('bucket', timed.count, { le: '+Inf' }),
    sample('sum', total_ms / 1000),
    sample('count', timed.count),
  ]
}
