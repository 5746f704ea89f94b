import { sql } from 'kysely'
import { ActaError } from '../../base/errors.ts'
import type { Database, Principal } from '../../db/database.ts'

/** Records what a conversation has been shown, and refuses one that is not the caller's. */
export async function recordShown(
  database: Database,
  caller: Principal,
  conversationId: string,
  memoryIds: string[],
): Promise<void> {
  const found = await database.asAgent(
    caller,
    sql`
      with own as (select tenant_id, conversation_id from acta.conversations where conversation_id = ${conversationId}),
      recorded as (
        insert into acta.conversation_reads (tenant_id, conversation_id, memory_id)
        select own.*, id from own, unnest(${memoryIds}::uuid[]) id order by id on conflict do nothing
      )
      select from own`,
  )
  if (found.length === 0) throw new ActaError('not_found', `This agent has no conversation ${conversationId}.`)
}
