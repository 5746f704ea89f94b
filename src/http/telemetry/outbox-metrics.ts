import { sql } from 'kysely'
import type { Database } from '../../db/database.ts'
import { attemptChannel, type DeliveryAttempt } from '../../outbox/attempt-channel.ts'
import type { Metrics } from '../metrics.ts'

interface Backlog {
  destination: string
  pending: number
  overdue_seconds: number
  dead: number
}

/** A destination is named by the operator or by an action's code, never by an input. */
export function watchOutbox(metrics: Metrics, database: Database): void {
  const labels = ['destination']
  const pending = metrics.gauge('acta_outbox_pending', 'Messages that are still to be delivered.', labels)
  const overdue = metrics.gauge('acta_outbox_overdue_seconds', 'How long a message has been due, at most.', labels)
  const dead = metrics.gauge('acta_outbox_dead_letters', 'Messages that were given up.', labels)
  metrics.beforeScrape(async () => {
    const backlogs = await database.asEngine(sql<Backlog>`
      select destination, coalesce(pending, 0) as pending, coalesce(dead, 0) as dead,
        greatest(0, date_part('epoch', clock_timestamp() - due_at)) as overdue_seconds
      from (select name as destination from acta.destinations) known
      full join (
        select destination, count(*)::integer as pending, min(due_at) as due_at from acta.outbox_queue group by 1
      ) queued using (destination)
      full join (
        select destination, count(*)::integer as dead from acta.outbox where status = 'dead' group by 1
      ) given_up using (destination)`)
    for (const gauge of [pending, overdue, dead]) gauge.reset()
    for (const { destination, ...backlog } of backlogs) {
      pending.set({ destination }, backlog.pending)
      overdue.set({ destination }, backlog.overdue_seconds)
      dead.set({ destination }, backlog.dead)
    }
  })

  const attempts = metrics.counter('acta_delivery_attempts_total', 'Tries at delivery.', [...labels, 'outcome'])
  const duration = metrics.histogram('acta_delivery_duration_seconds', 'How long a try took.', labels)
  attemptChannel.subscribe((message) => {
    const { destination, error_code, duration_ms } = message as DeliveryAttempt
    attempts.inc({ destination, outcome: error_code ? 'failed' : 'delivered' })
    duration.observe({ destination }, duration_ms / 1000)
  })
}
