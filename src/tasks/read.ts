import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { ActaError } from '../base/errors.ts'
import { type Page, pageSize, text } from '../base/fields.ts'
import type { Database } from '../db/database.ts'
import { readPage } from '../db/read-page.ts'
import { searchPage } from '../db/search-page.ts'
import { type Condition, equalTo, openWindow } from '../db/window.ts'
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

const fewTasks = 1000

/**
 * An agent sees tasks only in the trees that it or one of its projects has a part in. Where those are few, saying so
 * lets an index find them all, however old they are.
 */
async function withinReach(database: Database, caller: Caller): Promise<Condition[]> {
  const rootsWhere = (condition: Condition): RawBuilder<string> =>
    sql`(select root_id from acta.tasks where ${condition} order by task_id desc limit ${fewTasks})`
  const found = await database.asAgent(
    caller,
    sql<{ root_id: string }>`
      ${rootsWhere(sql`assignee_id = ${caller.agent_id}`)}
      union all ${rootsWhere(sql`assigner_id = ${caller.agent_id}`)}
      union all select root_id from acta.my_projects mine, lateral ${rootsWhere(sql`project_id = mine.project_id`)} roots
      limit ${fewTasks}`,
  )
  return found.length === fewTasks ? [] : [sql`root_id = any (${found.map(({ root_id }) => root_id)}::uuid[])`]
}

export async function listTasks(
  database: Database,
  caller: Caller,
  request: z.output<typeof taskFilters>,
): Promise<Page<Task>> {
  const { limit: _limit, cursor: _cursor, level, ...filters } = request
  const isGuarded = !hasScope(caller, 'read') && ![filters.assignee_id, filters.assigner_id].includes(caller.agent_id)
  const indexed = [...equalTo(filters), ...(isGuarded ? await withinReach(database, caller) : [])]
  const others: Condition[] = level ? [sql`parent_id is null`] : []
  return searchPage(request, async ({ limit, cursor }) => {
    const search = { table: 'acta.tasks', id: 'task_id', cursor, indexed, others, isGuarded }
    const { rows, edge } = await openWindow(database, caller.tenant_id, search)
    const page = await readPage<Task>(database, caller, {
      query: { limit: (count) => sql`(select ${taskColumns} from ${rows} tasks order by task_id desc limit ${count})` },
      limit,
      payloads: ['goal', 'constraints', 'acceptance_criteria', 'result_schema', 'result'],
      cursorOf: ({ task_id }) => task_id,
    })
    return { ...page, edge }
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
