import { sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { jsonObject, pageOf, pageSize, text, timestamp } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { type Operation, operation } from '../identity/operation.ts'

const summarySchema = z.object({ version: z.int(), created_at: timestamp })

const versionSchema = summarySchema
  .extend({
    definition: jsonObject.describe('Its description, schemas, contract and limits, as stored. For people to read.'),
    sql: z.string().describe('The PL/pgSQL that runs it.'),
  })
  .meta({ id: 'ActionVersion' })

export function versionOperations(database: Database): Operation[] {
  return [
    operation({
      name: 'list_action_versions',
      tag: 'Actions',
      summary: "List an action's versions, newest first",
      scopes: ['read'],
      input: z.object({ name: text, limit: pageSize, cursor: z.int32().min(1).optional() }),
      output: pageOf(summarySchema),
      http: { method: 'GET', path: '/actions/:name/versions' },
      async run({ name, limit, cursor }) {
        const items = await database.asEngine(sql<z.infer<typeof summarySchema>>`
          select version, ${isoTime('created_at')} as created_at from acta.actions
          where name = ${name} ${cursor ? sql`and version < ${cursor}` : sql``} order by version desc limit ${limit}`)
        const last = items.at(-1)?.version
        if (!last && !cursor) throw new ActaError('action_not_found', `There is no action "${name}".`)
        return { items, next_cursor: last && last > 1 ? String(last) : null }
      },
    }),
    operation({
      name: 'get_action_version',
      tag: 'Actions',
      summary: 'Read a version of an action, with its SQL',
      scopes: ['read'],
      input: z.object({ name: text, version: z.int32().min(1) }),
      output: versionSchema,
      http: { method: 'GET', path: '/actions/:name/versions/:version' },
      async run({ name, version }) {
        const [found] = await database.asEngine(sql<z.infer<typeof versionSchema>>`
          select version, ${isoTime('created_at')} as created_at,
            json_build_object('description', description, 'input_schema', input_schema, 'output_schema', output_schema,
              'contract', contract, 'read_only', read_only, 'timeout_ms', timeout_ms, 'max_attempts', max_attempts,
              'backoff_ms', backoff_ms) as definition,
            coalesce(p.prosrc, precondition_sql || chr(10) || effect_sql) as sql
          from acta.actions a left join pg_proc p
            on p.pronamespace = 'acta_actions'::regnamespace and starts_with(p.proname, 'a' || a.action_id || '_')
          where name = ${name} and version = ${version}`)
        if (!found) throw new ActaError('not_found', `There is no version ${version} of an action "${name}".`)
        return found
      },
    }),
  ]
}
