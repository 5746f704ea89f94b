import { sql } from 'kysely'
import { Marks } from '../../actions/schema/marks.ts'
import type { Database } from '../../db/database.ts'
import { Merger } from '../../db/merger.ts'
import type { Execution } from '../../executions/execution.ts'
import { type Lineage, readSecrets } from '../../executions/mask.ts'

/** What must be known before events are stored. It can hold executions that others of the tenant asked for. */
export interface Context {
  marks: Marks
  executions: Map<string, Execution>
  lineages: Map<string, Lineage> | undefined
}

interface Lookup {
  tenantId: string
  ids: string[]
  json: string
  rows: number
}

/** Concurrent calls share their reads, which begin after the last of them. */
export class ContextReader {
  readonly #merger: Merger<Lookup, Context>

  constructor(database: Database) {
    this.#merger = new Merger({
      subject: 'Events',
      mergeLimit: { rows: 200, characters: Infinity },
      waitingLimit: { rows: 50_000, characters: Infinity },
      run: (lookups) => readAll(database, lookups),
    })
  }

  read(tenantId: string, executionIds: string[]): Promise<Context> {
    return this.#merger.add({ tenantId, ids: executionIds, json: '', rows: executionIds.length || 1 })
  }
}

async function readAll(database: Database, lookups: Lookup[]): Promise<Context[]> {
  const marks = await Marks.read(database)
  const byTenant = new Map<string, Promise<Context>>()
  return Promise.all(
    lookups.map(({ tenantId }) => {
      const ids = (): string[] => lookups.flatMap((lookup) => (lookup.tenantId === tenantId ? lookup.ids : []))
      const context = byTenant.get(tenantId) ?? readForTenant(database, marks, tenantId, ids())
      byTenant.set(tenantId, context)
      return context
    }),
  )
}

async function readForTenant(database: Database, marks: Marks, tenantId: string, ids: string[]): Promise<Context> {
  if (ids.length === 0) return { marks, executions: new Map(), lineages: undefined }
  const [found, lineages] = await Promise.all([
    database.asTenant(
      tenantId,
      sql<Execution>`
        select execution_id, action, caller_id, approval, replace(trace_id::text, '-', '') as trace_id
        from acta.action_executions where execution_id = any (${ids})`,
    ),
    marks.actions.length > 0 ? readSecrets(database, tenantId, ids) : undefined,
  ])
  return { marks, executions: new Map(found.map((execution) => [execution.execution_id, execution])), lineages }
}
