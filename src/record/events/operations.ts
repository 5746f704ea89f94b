import { z } from 'zod'
import { pageOf, text } from '../../base/fields.ts'
import { eventSchema } from '../../events/event.ts'
import { eventFilters, findEvent, listEvents } from '../../events/list.ts'
import type { Receipt } from '../../events/writer.ts'
import type { Engine } from '../../executions/execute.ts'
import { type Operation, operation } from '../../identity/operation.ts'
import { sendingFields, sentEvent } from './fields.ts'
import { Recorder } from './recorder.ts'

const receiptSchema = eventSchema
  .pick({ event_id: true, trace_id: true, input_hash: true, created_at: true })
  .extend({ replayed: z.boolean().describe('True where an idempotency key yielded an earlier event.') })
  .meta({ id: 'EventReceipt' })

export function eventOperations(engine: Engine): Operation[] {
  const recorder = new Recorder(engine)
  const writing = { tag: 'Events', scopes: ['execute'], audit: false } as const
  const reading = {
    tag: 'Events',
    description: "Without the read scope, a key sees only its own agent's.",
    scopes: ['execute', 'read', 'approve'],
  } as const
  const post = {
    method: 'POST',
    body: '*',
    headers: { idempotency_key: 'idempotency-key', traceparent: 'traceparent' },
    statuses: { 201: 'It is on disk.' },
  } as const
  return [
    operation({
      ...writing,
      name: 'record_event',
      summary: "Record a decision or a message of this key's agent",
      input: sentEvent.extend(sendingFields),
      output: receiptSchema,
      http: {
        ...post,
        path: '/events',
        answer: (body) => ({ status: 201, body, location: `/events/${body.event_id}` }),
      },
      async run({ idempotency_key, traceparent, ...event }, caller) {
        const [receipt] = await recorder.record(caller, [event], { idempotency_key, traceparent }, () => '')
        return receipt as Receipt
      },
    }),
    operation({
      ...writing,
      name: 'record_events',
      summary: 'Record up to 1,000 events in order, all or none',
      input: z.object({ items: z.array(sentEvent).min(1).max(1000), ...sendingFields }),
      output: z.object({ items: z.array(receiptSchema) }),
      http: { ...post, path: '/events/batch', answer: (body) => ({ status: 201, body }) },
      run: async ({ items, ...sending }, caller) => ({
        items: await recorder.record(caller, items, sending, (index) => `items.${index}`),
      }),
    }),
    operation({
      ...reading,
      name: 'list_events',
      summary: 'List events',
      input: eventFilters,
      output: pageOf(eventSchema),
      http: { method: 'GET', path: '/events' },
      run: (filters, caller) => engine.reads.use(caller.tenant_id, (pool) => listEvents(pool, caller, filters)),
    }),
    operation({
      ...reading,
      name: 'get_event',
      summary: 'Read an event',
      input: z.object({ id: text }),
      output: eventSchema,
      http: { method: 'GET', path: '/events/:id' },
      run: ({ id }, caller) => findEvent(engine.database, caller, id),
    }),
  ]
}
