import { sql } from 'kysely'
import { counted } from '../../base/counted.ts'
import type { Database } from '../../db/database.ts'
import { type Finding, ok } from './finding.ts'

export async function checkOutbox(database: Database): Promise<Finding> {
  const rows = await database.asEngine(sql<{ destination: string; count: number; is_dead: boolean }>`
    select destination, count(*)::integer, false as is_dead from acta.outbox_queue
    where destination not in (select name from acta.destinations) group by 1
    union all
    select destination, count(*)::integer, true from acta.outbox where status = 'dead' group by 1
    order by 3, 1`)
  if (rows.length === 0) return ok('No message is dead, or waits for a missing destination.')
  return {
    status: 'warn',
    message: 'Some messages are not being delivered.',
    details: rows.map(({ destination, count, is_dead }) =>
      is_dead
        ? `${destination}: ${counted(count, 'dead letter')}.`
        : `${destination}: no such destination, for ${counted(count, 'message')}.`,
    ),
    fix: 'Run `acta destinations create` for a missing one. GET /outbox?status=dead lists the dead letters.',
  }
}
