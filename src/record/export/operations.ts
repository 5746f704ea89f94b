import { Readable } from 'node:stream'
import type { FaultLog } from '../../base/log.ts'
import type { SharedPool } from '../../db/shared-pool.ts'
import { downloadSchema, type Operation, operation } from '../../identity/operation.ts'
import { exportTenant } from './export.ts'
import { type ExportFilters, exportFilters } from './filters.ts'
import { checkMemoryFilters } from './read-memories.ts'
import { toJsonl, toRecord } from './record.ts'

/** The last line says that the export is whole, also through a proxy that hides a broken connection. */
async function* withEnd(
  reads: SharedPool,
  tenantId: string,
  agentId: string,
  filters: ExportFilters,
): AsyncGenerator<string | Uint8Array> {
  let records = 0
  const onRecords = (count: number): void => {
    records += count
  }
  yield* exportTenant((read) => reads.use(tenantId, read), {
    ...filters,
    tenantId,
    agentId,
    format: 'jsonl',
    onRecords,
  })
  yield toJsonl([toRecord('end', tenantId, { records })])
}

/** `stopping` cuts the exports under way, which could otherwise hold up a shutdown for as long as their readers like. */
export function exportOperations(reads: SharedPool, faults: FaultLog, stopping: Promise<void>): Operation[] {
  const open = new Set<Readable>()
  stopping.then(() => {
    for (const stream of open) stream.destroy()
  })
  return [
    operation({
      name: 'export_records',
      tag: 'Exports',
      summary: "Stream the tenant's executions and events as JSON Lines",
      description: 'Sensitive fields are masked. A whole export ends with a record of the kind "end".',
      scopes: ['read'],
      audit: true,
      input: exportFilters,
      output: downloadSchema,
      http: { method: 'GET', path: '/export', download: 'application/x-ndjson' },
      async run(filters, caller) {
        checkMemoryFilters(filters)
        const stream = Readable.from(withEnd(reads, caller.tenant_id, caller.agent_id, filters), { objectMode: false })
        open.add(stream)
        stream.on('close', () => open.delete(stream)).on('error', (error) => faults.report('An export failed', error))
        return { stream }
      },
    }),
  ]
}
