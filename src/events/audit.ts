import { z } from 'zod'
import { type ProblemCode, problemStatus } from '../base/errors.ts'
import type { FaultLog } from '../base/log.ts'
import { parseTraceparent } from '../base/traceparent.ts'
import type { Database } from '../db/database.ts'
import type { Caller } from '../identity/caller.ts'
import type { Auditor, Operation } from '../identity/operation.ts'
import type { NewEvent } from './event.ts'
import { EventWriter } from './writer.ts'

export interface AuditTrail {
  auditor: Auditor
  /** A refused tool call has no execution, so this is its record. It never throws. */
  recordRefusal(caller: Caller, tool: string, code: ProblemCode, traceparent?: string): Promise<void>
}

type Entry = Pick<NewEvent, 'operation' | 'data' | 'execution_id' | 'trace_id' | 'action'>

/** These change nothing, or their execution is the record. */
const actionCalls = new Set(['execute_action', 'execute_batch', 'validate_action', 'preview_action'])
/** `acta.decide` records these in the decision's own transaction, so only their refusals are left. */
const decisions = new Set(['approve_execution', 'reject_execution'])

function isAudited({ audit, http, name }: Operation): boolean {
  return audit ?? (http.method !== 'GET' && !http.upload && !actionCalls.has(name))
}

function field(source: unknown, name: string, form: RegExp): string | undefined {
  const value = (source as Record<string, unknown> | undefined)?.[name]
  return typeof value === 'string' && form.test(value) ? value : undefined
}

/** An audit holds names and ids only, since any other value of the input could be sensitive. */
function describeCall({ name, http }: Operation, input: unknown, outcome: string, output: unknown): Entry {
  const inPath = [...http.path.matchAll(/:(\w+)/g)].map((match) => match[1] as string)
  return {
    operation: name,
    data: Object.fromEntries([
      ['outcome', outcome],
      ['memory_ids', (output as { memory_ids?: string[] } | undefined)?.memory_ids],
      ['role', name === 'put_member' ? field(output, 'role', /^\w+$/) : undefined],
      ['key_id', name === 'create_key' ? field(output, 'key_id', /^\w+$/) : undefined],
      ...inPath.map((key) => [key, field(input, key, /^[\w.@:+-]{1,128}$/)]),
      ...['execution_id', 'schedule_id', 'task_id', 'message_id', 'memory_id', 'project_id', 'conversation_id'].map(
        (key) => [key, field(output, key, z.regexes.guid)],
      ),
    ]),
    execution_id: http.path.startsWith('/executions/') ? field(input, 'id', z.regexes.guid) : undefined,
    trace_id: field(output, 'trace_id', /^[\da-f]{32}$/),
    action: field(output, 'action', /^[\w-]{1,64}$/),
  }
}

/** It has a writer of its own, so that a flood of agents' events can neither delay an audit nor have it refused. */
export function auditTrail(database: Database, faults: FaultLog): AuditTrail {
  const writer = new EventWriter(database)
  async function write({ tenant_id, agent_id, key_id }: Caller, entry: Entry): Promise<void> {
    // The call has taken effect, so its answer must say so even if this fails.
    await writer
      .append([{ tenant_id, agent_id, key_id, type: 'audit', ...entry }])
      .catch((error: unknown) => faults.report('Could not write an audit event', error))
  }
  return {
    auditor(operation) {
      if (!isAudited(operation)) return undefined
      return async (caller, input, outcome, output) => {
        if (outcome === 'success' && decisions.has(operation.name)) return
        await write(caller, describeCall(operation, input, outcome, output))
      }
    },
    async recordRefusal(caller, tool, outcome, traceparent) {
      // Writing would add to the overload or wait out the outage.
      if (problemStatus[outcome] >= 429) return
      const data = { outcome, tool: /^[\w-]{1,64}$/.test(tool) ? tool : undefined }
      await write(caller, { operation: 'call_tool', data, trace_id: parseTraceparent(traceparent)?.traceId })
    },
  }
}
