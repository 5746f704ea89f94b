import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { jsonObject, timestamp } from '../base/fields.ts'
import type { Database, Principal } from '../db/database.ts'
import { isoTime } from '../db/iso-time.ts'

const mostPolicyBytes = 1_000_000

export const summarySchema = z
  .object({
    conversation_id: z.uuid(),
    agent_id: z.string(),
    project_id: z.uuid().nullable(),
    message_count: z.int(),
    ttl_seconds: z.int(),
    created_at: timestamp,
    expires_at: timestamp,
  })
  .meta({ id: 'ConversationSummary' })

export const conversationSchema = summarySchema
  .extend({
    context: jsonObject,
    version: z.int().describe("The context's."),
    policies: z
      .array(z.object({ memory_id: z.uuid(), content: z.string().nullable().describe('Null past the first 1 MB.') }))
      .describe("The project's policy memories at the start, as far as the agent may still read them."),
  })
  .meta({ id: 'Conversation' })

export type Summary = z.infer<typeof summarySchema>
export type Conversation = z.infer<typeof conversationSchema>

export const summaryColumns: RawBuilder<unknown> = sql`
  conversation_id, agent_id, project_id, message_count, ttl_seconds,
  ${isoTime('conversations.created_at')} as created_at, ${isoTime('expires_at')} as expires_at`

export const renewal: RawBuilder<unknown> = sql`expires_at = clock_timestamp() + make_interval(secs => ttl_seconds)`

/** A long document counts once, and not again in its pieces. */
export const isPolicy: RawBuilder<unknown> = sql`
  record_type = 'policy' and document_id is null and deleted_at is null and archived_at is null`

export function noConversation(id: string): ActaError {
  return new ActaError('not_found', `This agent has no conversation "${id}". It may have expired.`)
}

export async function readConversation(database: Database, principal: Principal, id: string): Promise<Conversation> {
  const [conversation] = await database.asAgent(
    principal,
    sql<Conversation>`
      select ${summaryColumns}, state_data as context, version::double precision, (
        select coalesce(jsonb_agg(jsonb_build_object(
          'memory_id', memory_id, 'content', case when bytes <= ${mostPolicyBytes} then content end) order by place), '[]')
        from (
          select memory_id, content, place, sum(octet_length(content)) over (order by place) as bytes
          from unnest(policy_ids) with ordinality attached (memory_id, place) join acta.memories using (memory_id)
          where ${isPolicy}) readable
      ) as policies
      from acta.conversations join acta.agent_states using (tenant_id, state_key, kind)
      where conversation_id = ${id}`,
  )
  if (!conversation) throw noConversation(id)
  return conversation
}
