import { z } from 'zod'
import { pageOf, text } from '../base/fields.ts'
import type { Engine } from '../executions/execute.ts'
import { waitField } from '../executions/fields.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { newTask, taskCreator } from './create.ts'
import { cancelTask, completeTask, failTask } from './finish.ts'
import { claimTask, renewTask } from './lease.ts'
import {
  findTask,
  listTaskExecutions,
  listTasks,
  paging,
  readTree,
  taskExecutionSchema,
  taskFilters,
  treeNodeSchema,
} from './read.ts'
import { taskSchema } from './task.ts'
import type { TaskWatch } from './watch.ts'

const tag = 'Tasks'
const lease_seconds = z.int().min(1).max(3600).default(300).describe('The task is offered again after this long.')
const attempt = z.int32().min(0).optional().describe('As the claim gave it. Needed once a task has been claimed twice.')

export function taskOperations({ database, reads }: Pick<Engine, 'database' | 'reads'>, watch: TaskWatch): Operation[] {
  const createTask = taskCreator(database)
  return [
    operation({
      name: 'create_task',
      tool: { effect: 'adds' },
      tag,
      summary: 'Give a task to an agent, or split off a subtask',
      scopes: ['execute'],
      input: newTask,
      output: taskSchema,
      http: {
        method: 'POST',
        path: '/tasks',
        body: '*',
        headers: { idempotency_key: 'idempotency-key', traceparent: 'traceparent' },
        statuses: { 201: 'The task.' },
        answer: (body) => ({ status: 201, body, location: `/tasks/${body.task_id}` }),
      },
      run: (request, caller) => createTask(caller, request),
    }),
    operation({
      name: 'get_task',
      tool: { effect: 'reads' },
      tag,
      summary: 'Read a task, or wait for its result',
      scopes: ['execute', 'read'],
      input: z.object({ id: text, wait: waitField }),
      output: taskSchema,
      http: { method: 'GET', path: '/tasks/:id' },
      run: ({ id, wait = 0 }, caller) =>
        watch.until(
          caller.tenant_id,
          `task ${id.toLowerCase()}`,
          wait,
          () => reads.use(caller.tenant_id, (pool) => findTask(pool, caller, id)),
          ({ finished_at }) => finished_at !== null,
        ),
    }),
    operation({
      name: 'list_tasks',
      tag,
      summary: 'List tasks, newest first',
      scopes: ['execute', 'read'],
      input: taskFilters,
      output: pageOf(taskSchema),
      http: { method: 'GET', path: '/tasks' },
      run: (filters, caller) => reads.use(caller.tenant_id, (pool) => listTasks(pool, caller, filters)),
    }),
    operation({
      name: 'get_task_tree',
      tag,
      summary: 'Outline a task and all below it, depth first',
      scopes: ['execute', 'read'],
      input: z.object({ id: text }),
      output: z.object({ items: z.array(treeNodeSchema) }),
      http: { method: 'GET', path: '/tasks/:id/tree' },
      run: async ({ id }, caller) => ({
        items: await reads.use(caller.tenant_id, (pool) => readTree(pool, caller, id)),
      }),
    }),
    operation({
      name: 'list_task_executions',
      tag,
      summary: "List a task's executions, newest first",
      scopes: ['execute', 'read'],
      input: z.object({ id: text, ...paging }),
      output: pageOf(taskExecutionSchema),
      http: { method: 'GET', path: '/tasks/:id/executions' },
      run: (request, caller) => reads.use(caller.tenant_id, (pool) => listTaskExecutions(pool, caller, request)),
    }),
    operation({
      name: 'claim_task',
      tool: { effect: 'changes' },
      tag,
      summary: 'Take your next task under a lease',
      description: 'The task is null if there is none. Complete or fail it before the lease expires.',
      scopes: ['execute'],
      // Most polls find nothing, and the task itself records a claim.
      audit: false,
      input: z.object({ wait: waitField.describe('Seconds to wait for a task.'), lease_seconds }),
      output: z.object({ task: taskSchema.nullable() }),
      http: { method: 'POST', path: '/tasks/claim', body: '*', query: ['wait', 'lease_seconds'] },
      async run({ wait = 0, lease_seconds }, caller) {
        const claim = () => reads.use(caller.tenant_id, (pool) => claimTask(pool, caller, lease_seconds))
        const isOver = (task: unknown) => Boolean(task || caller.hasLeft?.())
        return { task: (await watch.until(caller.tenant_id, `agent ${caller.agent_id}`, wait, claim, isOver)) ?? null }
      },
    }),
    operation({
      name: 'renew_task',
      tag,
      summary: "Extend a task's lease",
      scopes: ['execute'],
      audit: false,
      input: z.object({ id: text, attempt, lease_seconds }),
      output: taskSchema,
      http: { method: 'POST', path: '/tasks/:id/renew', body: '*' },
      run: (request, caller) => renewTask(database, caller, request),
    }),
    operation({
      name: 'complete_task',
      tool: { effect: 'changes', idempotent: true },
      tag,
      summary: "Report your task's result",
      scopes: ['execute'],
      input: z.object({
        id: text,
        attempt,
        result: z.unknown().optional().describe("Any JSON that fits the task's result_schema."),
        cancel_subtasks: z.boolean().default(false).describe('Cancel open subtasks, which otherwise prevent this.'),
      }),
      output: taskSchema,
      http: { method: 'POST', path: '/tasks/:id/complete', body: '*' },
      run: (request, caller) => completeTask(database, caller, request),
    }),
    operation({
      name: 'fail_task',
      tool: { effect: 'changes', idempotent: true },
      tag,
      summary: 'Give up your task, cancelling its subtasks and unfinished executions',
      scopes: ['execute'],
      input: z.object({ id: text, attempt, reason: z.string().min(1).max(4000).optional() }),
      output: taskSchema,
      http: { method: 'POST', path: '/tasks/:id/fail', body: '*' },
      run: (request, caller) => failTask(database, caller, request),
    }),
    operation({
      name: 'cancel_task',
      tag,
      summary: 'Cancel a task, its subtree and their unfinished executions',
      scopes: ['execute'],
      input: z.object({ id: text }),
      output: taskSchema,
      http: { method: 'POST', path: '/tasks/:id/cancel' },
      run: ({ id }, caller) => cancelTask(database, caller, id),
    }),
  ]
}
