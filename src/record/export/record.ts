import { stringifyJson } from '../../base/json.ts'
import type { ActaEvent } from '../../events/event.ts'
import type { Execution } from '../../executions/execution.ts'

/** Goes up when a field is removed or changes its meaning, and not when one is added. */
export const schemaVersion = 1

export const exportKinds = ['execution', 'event', 'memory'] as const

export type RecordOf<Kind extends string, Fields> = { schema_version: number; kind: Kind; tenant_id: string } & Fields
export type ExportRecord = RecordOf<'execution', Execution> | RecordOf<'event', ActaEvent>

/** `fields` must be masked already. */
export function toRecord<Kind extends string, Fields extends object>(
  kind: Kind,
  tenantId: string,
  fields: Fields,
): RecordOf<Kind, Fields> {
  return { schema_version: schemaVersion, kind, tenant_id: tenantId, ...fields }
}

/** A line for each, with exact numbers. */
export function toJsonl(records: object[]): string {
  let lines = ''
  for (const record of records) lines += `${stringifyJson(record)}\n`
  return lines
}
