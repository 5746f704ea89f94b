import { sql } from 'kysely'
import { z } from 'zod'
import { ActaError, invalidInput } from '../base/errors.ts'
import { pageOf, pageSize, text } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { type Message, messageSchema, messageStatuses } from './message.ts'
import { findMessage, listMessages } from './read.ts'

async function resend(database: Database, caller: Caller, id: string, force: boolean): Promise<Message> {
  const { caller_id, execution_id } = await findMessage(database, caller, id)
  if (!hasScope(caller, 'admin')) {
    if (caller_id !== caller.agent_id || force) {
      throw new ActaError('forbidden', "Only an admin may use force, or send another agent's message again.")
    }
    const [cause] = await database.asTenant(
      caller.tenant_id,
      sql<{ action: string }>`select action from acta.action_executions where execution_id = ${execution_id}`,
    )
    if (caller.actions && !caller.actions.includes(cause?.action ?? '')) {
      throw new ActaError('forbidden', 'This key may not call the action that sent this message.')
    }
  }
  const [result] = await database.asEngine(
    sql<{ verdict: string }>`select acta.resend_message(${caller.tenant_id}, ${id}, ${force}) as verdict`,
  )
  if (result?.verdict === 'compensated') {
    const message = 'Its onFailure action was queued, and may have made up for it. An admin can pass force=true.'
    throw invalidInput([{ path: 'force', message }])
  }
  const message = await findMessage(database, caller, id)
  if (result?.verdict === 'queued') return message
  throw new ActaError('not_dead', `Only a dead letter can be sent again, and this is ${message.status}.`)
}

export function outboxOperations(database: Database): Operation[] {
  return [
    operation({
      name: 'list_messages',
      tag: 'Outbox',
      summary: 'List outbox messages, newest first',
      description: "`status=dead` lists the dead letters. Without the read scope, a key sees only its own agent's.",
      scopes: ['execute', 'read'],
      input: z.object({
        status: z.enum(messageStatuses).optional(),
        destination: text.optional(),
        execution_id: z.guid().optional(),
        limit: pageSize,
        cursor: z.guid().optional(),
      }),
      output: pageOf(messageSchema),
      http: { method: 'GET', path: '/outbox' },
      run: (filters, caller) => listMessages(database, caller, filters),
    }),
    operation({
      name: 'get_message',
      tag: 'Outbox',
      summary: 'Read an outbox message',
      scopes: ['execute', 'read'],
      input: z.object({ id: z.guid() }),
      output: messageSchema,
      http: { method: 'GET', path: '/outbox/:id' },
      run: ({ id }, caller) => findMessage(database, caller, id),
    }),
    operation({
      name: 'retry_message',
      tag: 'Outbox',
      summary: 'Send a dead letter again',
      description: 'It keeps its id, and gets a new round of attempts.',
      scopes: ['execute'],
      input: z.object({
        id: z.guid(),
        force: z
          .enum(['true', 'false'])
          .optional()
          .describe('Even though its onFailure action was queued. Needs admin.'),
      }),
      output: messageSchema,
      http: { method: 'POST', path: '/outbox/:id/retry' },
      run: ({ id, force }, caller) => resend(database, caller, id, force === 'true'),
    }),
  ]
}
