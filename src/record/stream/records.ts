import { type SqlBool, sql } from 'kysely'
import type { Database } from '../../db/database.ts'
import type { ActaEvent } from '../../events/event.ts'
import { withEventColumns } from '../../events/read.ts'
import type { Execution } from '../../executions/execution.ts'
import { maskExecutions } from '../../executions/mask.ts'
import { withColumns } from '../../executions/read.ts'

/** By id, and masked unless they are `exceptAgent`'s. */
export async function readExecutions(
  database: Database,
  tenantId: string,
  ids: string[],
  exceptAgent?: string,
): Promise<Map<string, Execution>> {
  if (ids.length === 0) return new Map()
  const query = withColumns(database.kysely.selectFrom('acta.action_executions'))
  const stored = await database.asTenant(tenantId, query.where(sql<SqlBool>`execution_id = any (${ids})`))
  const shown = await maskExecutions(database, tenantId, stored, exceptAgent)
  return new Map(shown.map((execution) => [execution.execution_id, execution]))
}

export async function readEvents(database: Database, tenantId: string, ids: string[]): Promise<Map<string, ActaEvent>> {
  if (ids.length === 0) return new Map()
  const query = withEventColumns(database.kysely.selectFrom('acta.events'))
  const events = await database.asTenant(tenantId, query.where(sql<SqlBool>`event_id = any (${ids})`))
  return new Map(events.map((event) => [event.event_id, event]))
}
