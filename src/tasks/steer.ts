import { sql } from 'kysely'
import { z } from 'zod'
import { invalidInput } from '../base/errors.ts'
import { text, timestamp } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import type { Caller } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { leaseLost } from './lease.ts'
import { findTask, requireOversight, standingOn } from './read.ts'
import { type Task, taskSchema } from './task.ts'

const mostMessages = 100

const messageSchema = z
  .object({ n: z.int().describe('From 1.'), author_id: z.string(), text: z.string(), created_at: timestamp })
  .meta({ id: 'TaskMessage' })
type Message = z.infer<typeof messageSchema>

async function setPaused(database: Database, caller: Caller, id: string, paused: boolean): Promise<Task> {
  await requireOversight(database, caller, id, paused ? 'pause' : 'resume')
  const [answer] = await database.asEngine(
    sql<{ verdict: string }>`select acta.pause_task(${caller.tenant_id}, ${id}, ${paused}) as verdict`,
    { timeoutMs: 30_000 },
  )
  if (answer?.verdict === 'paused_above') {
    throw invalidInput([{ path: 'id', message: 'Its parent is paused. Resume that instead.' }])
  }
  const task = await findTask(database, caller, id)
  if (answer?.verdict !== 'done') throw leaseLost(task)
  return task
}

async function addMessage(database: Database, caller: Caller, id: string, words: string): Promise<Message> {
  await requireOversight(database, caller, id, 'redirect')
  const [added] = await database.asEngine(sql<Pick<Message, 'n' | 'created_at'> & { verdict: string }>`
    select verdict, n, acta.iso_time(created_at) as created_at
    from acta.add_task_message(${caller.tenant_id}, ${id}, ${caller.agent_id}, ${words}, ${mostMessages})`)
  if (added?.verdict === 'too_many') {
    throw invalidInput([{ path: 'id', message: `A task can have ${mostMessages} messages.` }])
  }
  if (added?.verdict !== 'done') throw leaseLost(await findTask(database, caller, id))
  return { n: added.n, author_id: caller.agent_id, text: words, created_at: added.created_at }
}

export function steeringOperations(database: Database): Operation[] {
  const common = { tag: 'Tasks', scopes: ['execute'], input: z.object({ id: text }), output: taskSchema } as const
  return [
    operation({
      ...common,
      name: 'pause_task',
      summary: 'Pause a task and its subtree',
      description: 'They are not claimed, and models take no further step. Executions already submitted go on.',
      http: { method: 'POST', path: '/tasks/:id/pause' },
      run: ({ id }, caller) => setPaused(database, caller, id, true),
    }),
    operation({
      ...common,
      name: 'resume_task',
      summary: 'Resume a task and its subtree',
      http: { method: 'POST', path: '/tasks/:id/resume' },
      run: ({ id }, caller) => setPaused(database, caller, id, false),
    }),
    operation({
      ...common,
      name: 'redirect_task',
      summary: 'Send a message to whoever works on a task',
      description: 'A model reads it before its next decision. Subtasks do not get it.',
      input: common.input.extend({ text: z.string().max(8000).regex(/\S/, 'Must not be blank.') }),
      output: messageSchema,
      http: {
        method: 'POST',
        path: '/tasks/:id/messages',
        body: '*',
        statuses: { 201: 'The message.' },
        answer: (body) => ({ status: 201, body }),
      },
      run: (request, caller) => addMessage(database, caller, request.id, request.text),
    }),
    operation({
      ...common,
      name: 'list_task_messages',
      summary: "List all of a task's messages, oldest first",
      scopes: ['execute', 'read'],
      output: z.object({ items: z.array(messageSchema) }),
      http: { method: 'GET', path: '/tasks/:id/messages' },
      async run({ id }, caller) {
        await standingOn(database, caller, id)
        const query = sql<Message>`
          select n, author_id, text, acta.iso_time(created_at) as created_at
          from acta.task_messages where task_id = ${id} order by n`
        return { items: await database.asAgent(caller, query) }
      },
    }),
  ]
}
