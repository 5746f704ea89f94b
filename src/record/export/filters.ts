import { type RawBuilder, type SqlBool, sql } from 'kysely'
import { z } from 'zod'
import { instant, text } from '../../base/fields.ts'
import { exportKinds } from './record.ts'

export const exportFilters = z.object({
  kind: z.enum(exportKinds).optional().describe('The default is executions and events.'),
  action: text.optional(),
  created_after: instant.optional().describe('At or after this time.'),
  created_before: instant.optional(),
})

export type ExportFilters = z.output<typeof exportFilters>

/** An id is a UUIDv7 of its row's time, so the time range is also a range of the key. */
export function matching(filters: ExportFilters, id: 'execution_id' | 'event_id' | 'memory_id'): RawBuilder<SqlBool> {
  const { action, created_after: from, created_before: to } = filters
  const bound = (time: string, fill: string): RawBuilder<string> =>
    sql`(select rpad(acta.id_prefix(${time}), 32, ${fill})::uuid)`
  const conditions = [
    sql`true`,
    action && sql`action = ${action}`,
    from && sql`created_at >= (select ${from}::timestamptz) and ${sql.ref(id)} >= ${bound(from, '0')}`,
    to && sql`created_at < (select ${to}::timestamptz) and ${sql.ref(id)} <= ${bound(to, 'f')}`,
  ]
  return sql`(${sql.join(conditions.filter(Boolean), sql` and `)})`
}
