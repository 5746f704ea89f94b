import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { type Page, pageOf, pageSize, text, timestamp } from '../base/fields.ts'
import { memoryKinds, recordTypes, visibilities } from '../base/memory-terms.ts'
import type { Database } from '../db/database.ts'
import { readPage } from '../db/read-page.ts'
import { type Found, searchPage } from '../db/search-page.ts'
import { allOf, between, type Condition, edgeOf, equalTo, ordered, rowsUpTo } from '../db/window.ts'
import type { Caller } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { columnsOf, type Memory, memoryColumns, memorySchema, versionSchema } from './memory.ts'
import { findMemory } from './read.ts'

const pastVersion = versionSchema.extend({ replaced_at: timestamp })
type PastVersion = z.output<typeof pastVersion>

const memoryFilters = z.object({
  project_id: z.guid().optional(),
  document_id: z.guid().optional().describe("Lists this document's pieces, in order."),
  agent_id: text.optional(),
  visibility: z.enum(visibilities).optional(),
  kind: z.enum(memoryKinds).optional(),
  record_type: z.enum(recordTypes).optional(),
  source: text.optional(),
  status: z.enum(['active', 'archived', 'deleted']).default('active'),
  limit: pageSize,
  cursor: z.guid().optional(),
})
type Filters = z.output<typeof memoryFilters>

const statuses: Record<Filters['status'], Condition> = {
  active: sql`deleted_at is null and archived_at is null`,
  archived: sql`deleted_at is null and archived_at is not null`,
  deleted: sql`deleted_at is not null`,
}

async function scanOnce(database: Database, caller: Caller, filters: Filters): Promise<Found<Memory>> {
  const { status, limit, cursor, ...equal } = filters
  const wanted = allOf([statuses[status], ...equalTo(equal)])
  const read = (query: (count: number) => RawBuilder<Memory>): Promise<Page<Memory>> =>
    readPage<Memory>(database, caller, {
      query: { limit: query },
      limit,
      payloads: ['content', 'metadata'],
      cursorOf: ({ memory_id }) => memory_id,
    })
  if (equal.document_id) {
    const pieces = await read(
      (count) => sql`(
        select ${memoryColumns} from acta.memories where ${wanted} and ${between({ id: 'memory_id', order: 'asc', cursor })}
        order by memory_id limit ${count})`,
    )
    return { ...pieces, edge: undefined }
  }

  // A project has an index. Without one, each of the agent's audiences has a window, and all end where the shortest does.
  const place = { id: 'memory_id', prefix: equal.project_id ? undefined : 'audience', cursor }
  // Given an equality, the planner expects each audience to be a large share, and scans the table for every empty one.
  const [parts, ofPart] = equal.project_id
    ? [sql`(select)`, sql`project_id = ${equal.project_id}`]
    : [sql`acta.my_audiences`, sql`audience between part.audience and part.audience`]
  const leading: Condition = sql`${ofPart} and document_id is null`
  const [shortest] = await database.asAgent(
    caller,
    sql<{ edge: string | null }>`
      select ${edgeOf('acta.memories', leading, place)} as edge from ${parts} part order by 1 desc nulls last limit 1`,
  )
  const edge = shortest?.edge ?? undefined
  const page = await read(
    (count) => sql`(
      select ${memoryColumns} from (
        select found.* from ${parts} part, lateral (
          select * from ${rowsUpTo('acta.memories', leading, place, edge)} scanned
          where ${wanted} ${ordered(place)} limit ${count}) found) memories
      order by memory_id desc limit ${count})`,
  )
  return { ...page, edge }
}

export function listOperations(database: Database): Operation[] {
  const common = { tag: 'Memory', scopes: ['execute', 'read'] } as const
  return [
    operation({
      ...common,
      name: 'list_memories',
      summary: 'List memories, newest first',
      input: memoryFilters,
      output: pageOf(memorySchema),
      http: { method: 'GET', path: '/memories' },
      run: (filters, caller) => searchPage(filters, (paging) => scanOnce(database, caller, { ...filters, ...paging })),
    }),
    operation({
      ...common,
      name: 'list_memory_versions',
      summary: "List a memory's earlier versions, newest first",
      input: z.object({
        id: z.guid(),
        limit: pageSize,
        cursor: z
          .string()
          .regex(/^\d{1,9}$/)
          .optional(),
      }),
      output: pageOf(pastVersion),
      http: { method: 'GET', path: '/memories/:id/history' },
      async run({ id, limit, cursor }, caller) {
        const { version } = await findMemory(database, caller, id, true)
        return readPage<PastVersion>(database, caller, {
          query: {
            limit: (count) => sql`(
              select ${columnsOf(pastVersion)} from acta.memory_versions where memory_id = ${id} and version < ${cursor ?? version}
              order by version desc limit ${count})`,
          },
          limit,
          payloads: ['content', 'metadata'],
          cursorOf: (item) => String(item.version),
        })
      },
    }),
  ]
}
