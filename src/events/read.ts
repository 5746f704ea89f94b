import { type SelectQueryBuilder, sql } from 'kysely'
import { isoTime } from '../db/iso-time.ts'
import type { Tables } from '../db/tables.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import type { ActaEvent } from './event.ts'

/** The columns that can be large. */
export const eventPayloads = [
  'trigger',
  'reasoning',
  'content',
  'parameters',
  'result',
  'data',
] satisfies (keyof ActaEvent)[]

export function withEventColumns(
  events: SelectQueryBuilder<Tables, 'acta.events', object>,
): SelectQueryBuilder<Tables, 'acta.events', ActaEvent> {
  return events
    .select(['event_id', 'type', 'agent_id', 'key_id', sql<string>`replace(trace_id::text, '-', '')`.as('trace_id')])
    .select(['task_id', 'step', 'step_type', 'role', 'tool', 'tool_call_id', ...eventPayloads, 'input_hash', 'model'])
    .select(['tokens', 'input_tokens', 'output_tokens', 'latency_ms', 'execution_id', 'action', 'operation'])
    .select(isoTime('created_at').as('created_at'))
}

/** The agent whose events alone the caller may see, or undefined if it may see the whole tenant's. */
export function onlyAgentFor(caller: Caller): string | undefined {
  return hasScope(caller, 'read') ? undefined : caller.agent_id
}

export function maySeeEvent(caller: Caller, event: ActaEvent): boolean {
  return (onlyAgentFor(caller) ?? event.agent_id) === event.agent_id
}
