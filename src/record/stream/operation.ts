import { z } from 'zod'
import { text } from '../../base/fields.ts'
import { downloadSchema, type Operation, operation } from '../../identity/operation.ts'
import type { StreamHub } from './hub.ts'
import { itemTypes } from './page.ts'

const oneType = `(${itemTypes.join('|')})`
const position = z.int().min(0).optional()

export function streamOperation(hub: StreamHub): Operation {
  return operation({
    name: 'stream_events',
    tag: 'Events',
    summary: 'Follow outcomes, requests for approval and events, as server-sent events',
    description: 'It holds what this key may see, with sensitive fields masked.',
    scopes: ['execute', 'read', 'approve'],
    input: z.object({
      type: text
        .regex(new RegExp(`^${oneType}(,${oneType})*$`))
        .optional()
        .describe('Types, with commas between.'),
      action: text.optional().describe('Actions, with commas between.'),
      after: position.describe('Begin after this id. The default is now.'),
      last_event_id: position.describe('Resume after this id. It overrides `after`.'),
    }),
    output: downloadSchema,
    http: {
      method: 'GET',
      path: '/events/stream',
      headers: { last_event_id: 'last-event-id' },
      download: 'text/event-stream',
    },
    run: async ({ type, action, after, last_event_id }, caller) => ({
      stream: await hub.open(caller, { types: type?.split(','), actions: action?.split(',') }, last_event_id ?? after),
      // A connection that stayed open after its stream would hold up the shutdown. The last header is for nginx.
      headers: { 'cache-control': 'no-store, no-transform', connection: 'close', 'x-accel-buffering': 'no' },
    }),
  })
}
