import type { Database } from '../../db/database.ts'
import {
  countWorkers,
  findOldestSnapshot,
  measureLag,
  measureQueue,
  queueStates,
  type SnapshotHolder,
} from '../../db/diagnostics.ts'
import type { Metrics } from '../metrics.ts'

const holderLabels = ['kind', 'pid', 'name', 'application', 'username'] as const
/** Naming every passing transaction would start a new time series at each scrape. */
const namedAfterSeconds = 5

export function watchQueue(metrics: Metrics, database: Database): void {
  const depth = metrics.gauge('acta_queue_depth', 'Unfinished executions.', ['state'])
  const readyAge = metrics.gauge('acta_queue_oldest_ready_age_seconds', 'The age of the oldest ready execution.')
  const workers = metrics.gauge('acta_workers', 'Workers that hold a lease.')
  metrics.beforeScrape(async () => {
    const queue = await measureQueue(database)
    for (const state of queueStates) depth.set({ state }, queue.find((row) => row.state === state)?.depth ?? 0)
    readyAge.set(queue.find(({ state }) => state === 'ready')?.oldest_age_seconds ?? 0)
    workers.set(await countWorkers(database))
  })
}

export function watchLag(metrics: Metrics, database: Database): void {
  const feed = metrics.gauge('acta_feed_lag_records', 'Outcomes and events that the feed has yet to number.')
  const stats = metrics.gauge('acta_stats_lag_seconds', 'The age of the oldest outcome that is not yet counted.')
  const spans = metrics.gauge('acta_spans_lag_seconds', 'The age of the oldest record that is not yet read for spans.')
  metrics.beforeScrape(async () => {
    const lag = await measureLag(database)
    feed.set(lag.feed_records)
    stats.set(lag.stats_seconds ?? 0)
    spans.set(lag.spans_seconds ?? 0)
  })
}

export function watchSnapshots(metrics: Metrics, database: Database): void {
  const ageSeconds = metrics.gauge(
    'acta_oldest_snapshot_age_seconds',
    'How long the oldest snapshot or transaction has held back vacuum.',
    holderLabels,
  )
  const ageTransactions = metrics.gauge(
    'acta_oldest_snapshot_age_transactions',
    'How many transactions have written since it began.',
  )
  let watched = { identity: '', since: 0 }

  /** Where PostgreSQL gives no age, the holder is at least as old as the first scrape that saw it. */
  function secondsWatched({ pid, name, horizon }: SnapshotHolder): number {
    const identity = JSON.stringify([pid, name, horizon])
    if (identity !== watched.identity) watched = { identity, since: performance.now() }
    return (performance.now() - watched.since) / 1000
  }

  metrics.beforeScrape(async () => {
    const holder = await findOldestSnapshot(database)
    const seconds = holder ? (holder.age_seconds ?? secondsWatched(holder)) : 0
    const labels = holder && seconds >= namedAfterSeconds ? holderLabels.map((name) => [name, holder[name] ?? '']) : []
    ageSeconds.reset()
    ageSeconds.set(Object.fromEntries(labels), seconds)
    ageTransactions.set(holder?.age_transactions ?? 0)
  })
}
