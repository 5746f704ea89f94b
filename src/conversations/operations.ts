import { sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { jsonObject, pageOf, pageSize, text } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { readPage } from '../db/read-page.ts'
import { type Operation, operation } from '../identity/operation.ts'
import {
  type Conversation,
  conversationSchema,
  isPolicy,
  noConversation,
  readConversation,
  renewal,
  type Summary,
  summaryColumns,
  summarySchema,
} from './conversation.ts'
import { asJsonb, ifMatch, nextVersion, versionIn, versionMismatch, withEtag } from './versions.ts'

const daySeconds = 86_400

interface Start {
  outcome: 'started' | 'replayed' | 'mismatch' | 'not_member' | 'over_quota'
  id: string
  wait: number
}

export function conversationOperations(database: Database, perHour: number): Operation[] {
  const common = { tag: 'Conversations', scopes: ['execute'], input: z.object({ id: z.guid() }) } as const
  return [
    operation({
      ...common,
      name: 'create_conversation',
      summary: 'Start a conversation',
      description: "Only its agent can see it. The project's policy memories are attached.",
      input: z.object({
        project_id: z.guid().optional(),
        context: jsonObject.default({}),
        ttl_seconds: z
          .int()
          .min(1)
          .max(365 * daySeconds)
          .default(daySeconds)
          .describe('It expires this long after its last write.'),
        idempotency_key: text.max(255).optional(),
      }),
      output: conversationSchema.extend({ replayed: z.boolean() }),
      http: {
        method: 'POST',
        path: '/conversations',
        body: '*',
        headers: { idempotency_key: 'idempotency-key' },
        statuses: { 201: 'It is started.', 200: 'That idempotency key had started it already.' },
        answer: (body) => ({
          ...withEtag(body, body.replayed ? 200 : 201),
          location: `/conversations/${body.conversation_id}`,
        }),
      },
      async run({ project_id = null, context, ttl_seconds, idempotency_key = null }, caller) {
        const policyIds = sql`array(
          select memory_id from acta.memories where project_id = ${project_id} and ${isPolicy} order by importance desc, seq)`
        const [start] = await database.asAgent(
          caller,
          sql<Start>`select * from acta.start_conversation(
            ${project_id}, ${asJsonb(context)}, ${ttl_seconds}, ${idempotency_key}, ${policyIds}, ${perHour})`,
        )
        const { outcome, id, wait } = start as Start
        if (outcome === 'not_member') throw new ActaError('not_found', `This agent is in no project "${project_id}".`)
        if (outcome === 'mismatch') {
          throw new ActaError('idempotency_mismatch', 'That idempotency key started a conversation with other input.')
        }
        if (outcome === 'over_quota') {
          throw new ActaError('rate_limited', `An agent may start ${perHour} conversations an hour.`, {
            retry_after: Math.ceil(wait),
          })
        }
        return { ...(await readConversation(database, caller, id)), replayed: outcome === 'replayed' }
      },
    }),
    operation({
      ...common,
      name: 'list_conversations',
      summary: "List the agent's conversations, newest first",
      scopes: ['execute', 'read'],
      input: z.object({ project_id: z.guid().optional(), limit: pageSize, cursor: z.guid().optional() }),
      output: pageOf(summarySchema),
      http: { method: 'GET', path: '/conversations' },
      run: ({ project_id, limit, cursor }, caller) =>
        readPage<Summary>(database, caller, {
          query: {
            limit: (count) => sql<Summary>`(
              select ${summaryColumns} from acta.conversations
              where ${cursor ? sql`conversation_id < ${cursor}` : sql`true`}
                and ${project_id ? sql`project_id = ${project_id}` : sql`true`}
              order by conversation_id desc limit ${count})`,
          },
          limit,
          payloads: ['agent_id'],
          cursorOf: (item) => item.conversation_id,
        }),
    }),
    operation({
      ...common,
      name: 'get_conversation',
      summary: "Read a conversation's context and policies",
      scopes: ['execute', 'read'],
      output: conversationSchema,
      http: { method: 'GET', path: '/conversations/:id', answer: (body) => withEtag(body) },
      run: ({ id }, caller) => readConversation(database, caller, id),
    }),
    operation({
      ...common,
      name: 'put_context',
      summary: "Replace a conversation's context",
      description: 'If-Match is required.',
      audit: false,
      input: z.object({ id: z.guid(), context: jsonObject, if_match: ifMatch }),
      output: conversationSchema.pick({ conversation_id: true, context: true, version: true, expires_at: true }),
      http: {
        method: 'PUT',
        path: '/conversations/:id/context',
        body: 'context',
        headers: { if_match: 'if-match' },
        answer: (body) => withEtag(body),
      },
      async run({ id, context, if_match }, caller) {
        if (!if_match) throw new ActaError('version_required', 'Send the version that you read in the header If-Match.')
        const [written] = await database.asAgent(
          caller,
          sql<Pick<Conversation, 'conversation_id' | 'context' | 'version' | 'expires_at'>>`
            with renewed as (
              update acta.conversations set ${renewal} from acta.require_flush() where conversation_id = ${id}
              returning conversation_id, state_key, expires_at)
            update acta.agent_states set ${nextVersion(asJsonb(context))} from renewed
            where agent_states.state_key = renewed.state_key and kind = 'conversation' and version = ${versionIn(if_match)}
            returning conversation_id, state_data as context, version::double precision, acta.iso_time(expires_at) as expires_at`,
        )
        if (!written) throw versionMismatch((await readConversation(database, caller, id)).version)
        return written
      },
    }),
    operation({
      ...common,
      name: 'delete_conversation',
      summary: 'Delete a conversation and its messages',
      output: summarySchema,
      http: { method: 'DELETE', path: '/conversations/:id' },
      async run({ id }, caller) {
        // Every writer locks the conversation before its state, so none deadlocks with this.
        const [deleted] = await database.asAgent(
          caller,
          sql<Summary>`
            with doomed as materialized (select ${summaryColumns} from acta.conversations where conversation_id = ${id} for update)
            delete from acta.agent_states using doomed, acta.require_flush()
            where state_key = ${id.toLowerCase()} and kind = 'conversation' returning doomed.*`,
        )
        if (!deleted) throw noConversation(id)
        return deleted
      },
    }),
  ]
}
