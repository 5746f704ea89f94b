import { sql } from 'kysely'
import { z } from 'zod'
import { pageOf, pageSize, text, timestamp } from '../base/fields.ts'
import { memoryKinds, recordTypes, visibilities } from '../base/memory-terms.ts'
import type { Database } from '../db/database.ts'
import { readPage } from '../db/read-page.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { columnsOf, type Memory, memoryColumns, memorySchema, versionSchema } from './memory.ts'
import { findMemory } from './read.ts'

const pastVersion = versionSchema.extend({ replaced_at: timestamp })
type PastVersion = z.output<typeof pastVersion>

const statuses = {
  active: sql`deleted_at is null and archived_at is null`,
  archived: sql`deleted_at is null and archived_at is not null`,
  deleted: sql`deleted_at is not null`,
}

export function listOperations(database: Database): Operation[] {
  const common = { tag: 'Memory', scopes: ['execute', 'read'] } as const
  return [
    operation({
      ...common,
      name: 'list_memories',
      summary: 'List memories, newest first',
      input: z.object({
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
      }),
      output: pageOf(memorySchema),
      http: { method: 'GET', path: '/memories' },
      run({ status, limit, cursor, ...equal }, caller) {
        const [beyond, order] = equal.document_id ? [sql`>`, sql`asc`] : [sql`<`, sql`desc`]
        const conditions = [
          statuses[status],
          ...Object.entries(equal).map(([column, value]) => value && sql`${sql.ref(column)} = ${value}`),
          !equal.document_id && sql`document_id is null`,
          cursor && sql`memory_id ${beyond} ${cursor}`,
        ].filter(Boolean)
        return readPage<Memory>(database, caller, {
          query: {
            limit: (count) => sql`(
              select ${memoryColumns} from acta.memories where ${sql.join(conditions, sql` and `)}
              order by memory_id ${order} limit ${count})`,
          },
          limit,
          payloads: ['content', 'metadata'],
          cursorOf: ({ memory_id }) => memory_id,
        })
      },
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
