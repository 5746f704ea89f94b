import { sql } from 'kysely'
import type { Database } from '../../db/database.ts'
import { readConversations, toChat } from './chat/chat.ts'
import { type ExportFilters, matching } from './filters.ts'
import type { Reader } from './pages.ts'
import { readMemories } from './read-memories.ts'
import { readRecords, untilNow } from './read-records.ts'
import { toJsonl } from './record.ts'

export const exportFormats = ['jsonl', 'parquet', 'chat'] as const

export interface ExportRequest extends ExportFilters {
  tenantId: string
  /** Whose view of the memories. With none, it holds those that every agent sees. */
  agentId?: string
  format: (typeof exportFormats)[number]
  /** Told how many more records were written. */
  onRecords(count: number): void
}

export async function* exportTenant(read: Reader, request: ExportRequest): AsyncGenerator<string | Uint8Array> {
  const { tenantId, agentId = '', format, onRecords, ...filters } = request
  async function* counted<Item>(pages: AsyncIterable<Item[]>, size = (_: Item): number => 1): AsyncGenerator<Item[]> {
    for await (const page of pages) {
      yield page
      onRecords(page.reduce((sum, item) => sum + size(item), 0))
    }
  }
  if (filters.kind === 'memory') {
    const reader = { tenant_id: tenantId, agent_id: agentId, scopes: [] }
    for await (const page of counted(readMemories(read, reader, await untilNow(read, filters)))) yield toJsonl(page)
    return
  }
  if (format === 'chat') {
    return yield* toChat(counted(readConversations(read, tenantId, filters), ({ turns }) => turns.length))
  }
  const pages = counted(readRecords(read, tenantId, await untilNow(read, filters)))
  if (format === 'parquet') yield* (await import('./parquet.ts')).toParquet(pages)
  else for await (const page of pages) yield toJsonl(page)
}

/** For a progress bar. It runs as the connecting user, since a count can outlast a tenant's time limit. */
export async function countRecords({ kysely }: Database, tenantId: string, filters: ExportFilters): Promise<number> {
  const { rows } = await sql<{ total: string }>`
    select (select count(*) from acta.action_executions
        where ${filters.kind !== 'event'} and tenant_id = ${tenantId} and ${matching(filters, 'execution_id')})
      + (select count(*) from acta.events
        where ${filters.kind !== 'execution'} and tenant_id = ${tenantId} and ${matching(filters, 'event_id')}) as total`.execute(
    kysely,
  )
  return Number(rows[0]?.total)
}
