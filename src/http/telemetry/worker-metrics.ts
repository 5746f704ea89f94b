import type { Database } from '../../db/database.ts'
import { type GroupRun, groupChannel } from '../../record/stats/group-channel.ts'
import { Metrics } from '../metrics.ts'
import { watchExecutions } from './execution-metrics.ts'
import { watchOutbox } from './outbox-metrics.ts'
import { watchLag, watchQueue, watchSnapshots } from './queue-metrics.ts'

export function createWorkerMetrics(database: Database): Metrics {
  const metrics = new Metrics()
  for (const watch of [watchQueue, watchSnapshots, watchExecutions, watchLag, watchOutbox]) watch(metrics, database)
  measureGroups(metrics)
  return metrics
}

function measureGroups(metrics: Metrics): void {
  const size = metrics.histogram(
    'acta_group_size',
    'Executions that one transaction finished.',
    [],
    [1, 4, 16, 64, 256],
  )
  const conflicts = metrics.counter('acta_group_conflicts_total', 'Transactions lost to a conflict or a deadlock.')
  groupChannel.subscribe((message) => {
    const { finished, conflicted } = message as GroupRun
    if (conflicted) conflicts.inc()
    if (finished > 0) size.observe(finished)
  })
}
