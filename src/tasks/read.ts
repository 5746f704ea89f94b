import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { type Page, pageSize, text } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { readPage } from '../db/read-page.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import { type Task, taskColumns, taskSchema, taskStatus } from './task.ts'

export const paging = { limit: pageSize, cursor: z.guid().optional() }

export const taskFilters = z.object({
  assignee_id: text.optional(),
  assigner_id: text.optional(),
  project_id: z.guid().optional(),
  parent_id: z.guid().optional(),
  root_id: z.guid().optional(),
  status: taskStatus.optional(),
  level: z.literal('top').optional().describe('Leaves out subtasks.'),
  ...paging,
})

export const treeNodeSchema = taskSchema
  .pick({ task_id: true, parent_id: true, depth: true, status: true, assignee_id: true, priority: true })
  .extend({ goal: z.string().describe('Its first 200 characters.') })

export const taskExecutionSchema = z.object({ execution_id: z.uuid(), action: z.string(), status: z.string() })

type TreeNode = z.infer<typeof treeNodeSchema>
type TaskExecution = z.infer<typeof taskExecutionSchema>

async function readOne<Row>(
  database: Database,
  caller: Caller,
  id: string,
  columns: RawBuilder<unknown>,
): Promise<Row> {
  const [row] = z.regexes.guid.test(id)
    ? await database.asAgent(caller, sql<Row>`select ${columns} from acta.tasks where task_id = ${id}`)
    : []
  if (!row) throw new ActaError('not_found', 'There is no such task.')
  return row
}

export function findTask(database: Database, caller: Caller, id: string): Promise<Task> {
  return readOne(database, caller, id, taskColumns)
}

export interface Standing {
  /** It assigned the task, has a part in one above it, or is an admin. */
  oversees: boolean
  is_assignee: boolean
  project_id: string | null
  project_role: string | null
}

export function standingOn(database: Database, caller: Caller, id: string): Promise<Standing> {
  const columns = sql`
    ${hasScope(caller, 'admin')} or ${caller.agent_id} = any (overseers) as oversees,
    assignee_id = ${caller.agent_id} as is_assignee, project_id,
    (select role from acta.my_projects mine where mine.project_id = tasks.project_id) as project_role`
  return readOne(database, caller, id, columns)
}

export async function requireOversight(database: Database, caller: Caller, id: string, verb: string): Promise<void> {
  const { oversees, project_role } = await standingOn(database, caller, id)
  if (oversees || project_role === 'owner') return
  throw new ActaError('forbidden', `Only its assigner, an agent above it or its project's owner can ${verb} a task.`)
}

export function listTasks(
  database: Database,
  caller: Caller,
  request: z.output<typeof taskFilters>,
): Promise<Page<Task>> {
  const { limit, cursor, level, ...filters } = request
  const conditions = Object.entries(filters).flatMap(([column, value]) =>
    value === undefined ? [] : sql`${sql.ref(column)} = ${value}`,
  )
  if (level) conditions.push(sql`parent_id is null`)
  if (cursor) conditions.push(sql`task_id < ${cursor}`)
  const where = sql.join([sql`true`, ...conditions], sql` and `)
  return readPage<Task>(database, caller, {
    query: {
      limit: (count) =>
        sql<Task>`(select ${taskColumns} from acta.tasks where ${where} order by task_id desc limit ${count})`,
    },
    limit,
    payloads: ['goal', 'constraints', 'acceptance_criteria', 'result_schema', 'result'],
    cursorOf: ({ task_id }) => task_id,
  })
}

export async function readTree(database: Database, caller: Caller, id: string): Promise<TreeNode[]> {
  const { root_id } = await findTask(database, caller, id)
  return database.asAgent(
    caller,
    sql<TreeNode>`
      select task_id, parent_id, cardinality(path) - 1 as depth, status, assignee_id, priority, left(goal, 200) as goal
      from acta.tasks where root_id = ${root_id} and ${id} = any (path) order by path`,
  )
}

export async function listTaskExecutions(
  database: Database,
  caller: Caller,
  { id, limit, cursor }: { id: string; limit: number; cursor?: string },
): Promise<Page<TaskExecution>> {
  await standingOn(database, caller, id)
  const after = cursor ? sql`and execution_id < ${cursor}` : sql``
  return readPage<TaskExecution>(database, caller, {
    query: {
      limit: (count) => sql<TaskExecution>`(
        select execution_id, action, status from acta.task_executions join acta.action_executions using (tenant_id, execution_id)
        where task_id = ${id} ${after} order by execution_id desc limit ${count})`,
    },
    limit,
    payloads: ['action'],
    cursorOf: ({ execution_id }) => execution_id,
  })
}
