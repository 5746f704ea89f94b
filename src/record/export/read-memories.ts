import { sql } from 'kysely'
import { invalidInput } from '../../base/errors.ts'
import { lowestId } from '../../base/fields.ts'
import type { Principal } from '../../db/database.ts'
import { readPage } from '../../db/read-page.ts'
import { type ExportFilters, matching } from './filters.ts'
import type { Reader } from './pages.ts'
import { toRecord } from './record.ts'

export function checkMemoryFilters({ kind, action }: ExportFilters): void {
  if (kind === 'memory' && action) throw invalidInput([{ path: 'action', message: 'Memories have no action.' }])
}

/** The memories that `reader` may see, oldest first, with documents whole. */
export async function* readMemories(read: Reader, reader: Principal, filters: ExportFilters): AsyncGenerator<object[]> {
  const after = (cursor: string) => (count: number) =>
    sql<{ memory_id: string; content: string }>`(
      select memory_id, agent_id, project_id, visibility, kind as memory_kind, record_type, importance, source, metadata, content,
        version, acta.iso_time(created_at) as created_at, acta.iso_time(updated_at) as updated_at,
        acta.iso_time(archived_at) as archived_at
      from acta.memories
      where memory_id > ${cursor} and document_id is null and deleted_at is null and ${matching(filters, 'memory_id')}
      order by memory_id limit ${count})`
  let cursor: string | null = lowestId
  while (cursor) {
    const query = { limit: after(cursor) }
    const page = await read((database) =>
      readPage(database, reader, { query, limit: 200, payloads: ['content'], cursorOf: (item) => item.memory_id }),
    )
    yield page.items.map((memory) => toRecord('memory', reader.tenant_id, memory))
    cursor = page.next_cursor as string | null
  }
}
