import { type ProblemCode, problemStatus } from '../base/errors.ts'
import type { FaultLog } from '../base/log.ts'
import type { EventWriter } from '../events/writer.ts'
import { parseTraceparent } from '../executions/prepare.ts'
import type { Caller } from '../identity/caller.ts'

/** It never throws. */
export type RecordRefusal = (caller: Caller, tool: string, code: ProblemCode, traceparent?: string) => Promise<void>

/** A refused call has no execution, so an audit event is its record. Input that fits no schema cannot be masked, and is left out. */
export function refusalRecorder(writer: EventWriter, faults: FaultLog): RecordRefusal {
  return async ({ tenant_id, agent_id, key_id }, name, outcome, traceparent) => {
    // Writing would add to the overload or wait out the outage.
    if (problemStatus[outcome] >= 429) return
    const data = { outcome, tool: /^[\w-]{1,64}$/.test(name) ? name : undefined }
    const trace_id = parseTraceparent(traceparent ?? '')?.traceId
    await writer
      .append([{ tenant_id, agent_id, key_id, trace_id, type: 'audit', operation: 'call_tool', data }])
      .catch((error: unknown) => faults.report('Could not record a refused tool call', error))
  }
}
