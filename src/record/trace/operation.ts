import { z } from 'zod'
import type { SharedPool } from '../../db/shared-pool.ts'
import { traceIdField } from '../../events/event.ts'
import { type Operation, operation } from '../../identity/operation.ts'
import { placeField } from './steps.ts'
import { readTrace, traceItemSchema } from './story.ts'

export function traceOperation(reads: SharedPool): Operation {
  return operation({
    name: 'get_trace',
    tag: 'Events',
    summary: 'Read a trace as one story, oldest first',
    description: 'Decisions, executions, attempts, approvals, state changes and deliveries that this key may see.',
    scopes: ['execute', 'read', 'approve'],
    input: z.object({
      trace_id: traceIdField,
      limit: z.int().min(1).max(500).default(200),
      cursor: placeField.optional(),
    }),
    output: z.object({ trace_id: z.string(), items: z.array(traceItemSchema), next_cursor: z.string().nullable() }),
    http: { method: 'GET', path: '/traces/:trace_id' },
    run: async (request, caller) => ({
      trace_id: request.trace_id,
      ...(await reads.use(caller.tenant_id, (pool) => readTrace(pool, caller, request))),
    }),
  })
}
