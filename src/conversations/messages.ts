import { sql } from 'kysely'
import { z } from 'zod'
import { jsonObject, pageOf, pageSize, timestamp } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'
import { readPage } from '../db/read-page.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { noConversation, renewal } from './conversation.ts'
import { asJsonb } from './versions.ts'

const role = z.enum(['system', 'user', 'assistant', 'tool'])
const content = z.union([z.string(), z.array(jsonObject)]).describe('Text, or a list of parts.')

const messageSchema = z
  .object({
    position: z.int().describe('From 1, with no gaps.'),
    role,
    content,
    metadata: jsonObject,
    created_at: timestamp,
  })
  .meta({ id: 'ConversationMessage' })

type Message = z.infer<typeof messageSchema>

const messageColumns = sql`position, role, content, metadata, ${isoTime('created_at')} as created_at`

export function messageOperations(database: Database): Operation[] {
  const path = '/conversations/:id/messages'
  return [
    operation({
      name: 'add_conversation_message',
      tag: 'Conversations',
      summary: 'Add a message to a conversation',
      scopes: ['execute'],
      audit: false,
      input: z.object({ id: z.guid(), role: role.default('user'), content, metadata: jsonObject.default({}) }),
      output: messageSchema,
      http: {
        method: 'POST',
        path,
        body: '*',
        statuses: { 201: 'It is added.' },
        answer: (body) => ({ status: 201, body }),
      },
      async run({ id, role, content, metadata }, caller) {
        const [message] = await database.asAgent(
          caller,
          sql<Message>`
            with counted as (
              update acta.conversations set message_count = message_count + 1, ${renewal} from acta.require_flush()
              where conversation_id = ${id} returning tenant_id, conversation_id, message_count)
            insert into acta.conversation_messages (tenant_id, conversation_id, position, role, content, metadata)
            select counted.*, ${role}, ${asJsonb(content)}, ${asJsonb(metadata)} from counted
            returning ${messageColumns}`,
        )
        if (!message) throw noConversation(id)
        return message
      },
    }),
    operation({
      name: 'list_conversation_messages',
      tag: 'Conversations',
      summary: "List a conversation's messages, oldest first",
      scopes: ['execute', 'read'],
      input: z.object({ id: z.guid(), limit: pageSize, cursor: z.int().min(0).default(0) }),
      output: pageOf(messageSchema),
      http: { method: 'GET', path },
      async run({ id, limit, cursor }, caller) {
        const page = await readPage<Message>(database, caller, {
          query: {
            limit: (count) => sql<Message>`(
              select ${messageColumns} from acta.conversation_messages
              where conversation_id = ${id} and position > ${cursor}::bigint order by position limit ${count})`,
          },
          limit,
          payloads: ['content', 'metadata'],
          cursorOf: (message) => String(message.position),
        })
        if (page.items.length > 0) return page
        const found = await database.asAgent(caller, sql`select from acta.conversations where conversation_id = ${id}`)
        if (found.length === 0) throw noConversation(id)
        return page
      },
    }),
  ]
}
