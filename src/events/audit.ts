import { z } from 'zod'
import type { FaultLog } from '../base/log.ts'
import type { Auditor, Operation } from '../identity/operation.ts'
import type { EventWriter } from './writer.ts'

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
export function auditorFor(writer: EventWriter, faults: FaultLog): Auditor {
  return (operation) => {
    if (!isAudited(operation)) return undefined
    const { name, http } = operation
    const inPath = [...http.path.matchAll(/:(\w+)/g)].map((match) => match[1] as string)
    return async (caller, input, outcome, output) => {
      if (outcome === 'success' && decisions.has(name)) return
      const { tenant_id, agent_id, key_id } = caller
      const data = Object.fromEntries([
        ['outcome', outcome],
        ['memory_ids', (output as { memory_ids?: string[] } | undefined)?.memory_ids],
        ['role', name === 'put_member' ? field(output, 'role', /^\w+$/) : undefined],
        ['key_id', name === 'create_key' ? field(output, 'key_id', /^\w+$/) : undefined],
        ...inPath.map((key) => [key, field(input, key, /^[\w.@:+-]{1,128}$/)]),
        ...['execution_id', 'schedule_id', 'task_id', 'message_id', 'memory_id', 'project_id', 'conversation_id'].map(
          (key) => [key, field(output, key, z.regexes.guid)],
        ),
      ])
      const subject = {
        execution_id: http.path.startsWith('/executions/') ? field(input, 'id', z.regexes.guid) : undefined,
        trace_id: field(output, 'trace_id', /^[\da-f]{32}$/),
        action: field(output, 'action', /^[\w-]{1,64}$/),
      }
      // The call has taken effect, so its answer must say so even if this fails.
      await writer
        .append([{ tenant_id, agent_id, key_id, type: 'audit', operation: name, data, ...subject }])
        .catch((error: unknown) => faults.report('Could not write an audit event', error))
    }
  }
}
