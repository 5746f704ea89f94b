import { z } from 'zod'
import { instant, pageOf, text } from '../base/fields.ts'
import { problem } from '../base/problem.ts'
import { type HttpAnswer, type Operation, operation } from '../identity/operation.ts'
import { type Batch, batchItems, batchSchema, executeBatch } from './batch.ts'
import { cancel, retry } from './control.ts'
import { awaitFinal, type Engine, execute } from './execute.ts'
import { type Execution, executionSchema } from './execution.ts'
import { prepare } from './prepare.ts'
import { executionFilters, findExecution, listExecutions } from './read.ts'
import { validate, validationSchema } from './validate.ts'

const wait = z.number().min(0).max(60).optional().describe('Seconds to wait for a final status.')

const call = {
  name: text,
  input: z.unknown().describe("The action's input."),
  expected_version: z
    .int()
    .min(0)
    .optional()
    .describe("Fail unless the action's state is at this version; 0 if none yet."),
}

const queueing = {
  wait,
  priority: z.int().min(-100).max(100).optional().describe('Higher goes first within the tenant. The default is 0.'),
  run_at: instant.optional().describe('Do not start before this time.'),
  idempotency_key: text.optional().describe('A repeat with the same key yields the first execution.'),
  traceparent: z.string().optional().describe('W3C Trace Context.'),
}
const headers = { idempotency_key: 'idempotency-key', traceparent: 'traceparent' }
const statuses = { 200: 'It succeeded.', 202: 'It is accepted, and not finished.', 409: 'It failed or was cancelled.' }

/** Only a success is 200, so a client that checks nothing but the status is still right. */
function answerExecution(execution: Execution): HttpAnswer {
  const { status, error, execution_id } = execution
  const location = `/executions/${execution_id}`
  if (!error) return { status: status === 'success' ? 200 : 202, body: execution, location }
  const more = { precondition: error.precondition, replayed: execution.replayed, execution }
  return { status: 409, body: problem(409, error.code, error.message, more), location }
}

function answerBatch(batch: Batch, { atomic }: { atomic: boolean }): HttpAnswer {
  const error = batch.items.find((item) => item.error)?.error
  if (!error) return { status: batch.items.every(({ status }) => status === 'success') ? 200 : 202, body: batch }
  if (!atomic) return { status: 207, body: batch }
  return {
    status: 409,
    body: problem(409, error.code, error.message, { precondition: error.precondition, item: error.item, ...batch }),
  }
}

export function executionOperations(engine: Engine): Operation[] {
  const { database, reads, catalog } = engine
  return [
    operation({
      name: 'validate_action',
      tag: 'Actions',
      summary: "Check an input and the action's preconditions, changing nothing",
      scopes: ['execute'],
      input: z.object(call),
      output: validationSchema,
      http: { method: 'POST', path: '/actions/:name/validate', body: 'input' },
      async run(request, caller) {
        const action = await catalog.find(request.name, caller)
        return validate(reads, action, prepare(action, request.input, caller, request))
      },
    }),
    operation({
      name: 'execute_action',
      tag: 'Actions',
      summary: 'Execute an action',
      description: 'Checks the input and queues the execution. A worker decides the preconditions.',
      scopes: ['execute'],
      input: z.object({ ...call, ...queueing }),
      output: executionSchema,
      http: {
        method: 'POST',
        path: '/actions/:name/execute',
        body: 'input',
        headers,
        statuses,
        answer: answerExecution,
      },
      run: (request, caller) => execute(engine, request, caller),
    }),
    operation({
      name: 'execute_batch',
      tag: 'Executions',
      summary: 'Execute up to 1,000 calls',
      description: 'Answers for each item. With atomic, they run in order in one transaction, all or nothing.',
      scopes: ['execute'],
      input: z.object({ items: batchItems, atomic: z.boolean().default(false), ...queueing }),
      output: batchSchema,
      http: {
        method: 'POST',
        path: '/executions',
        body: '*',
        query: ['wait', 'priority', 'run_at'],
        headers,
        statuses: { ...statuses, 207: 'Some items were refused or failed.' },
        answer: answerBatch,
      },
      run: (request, caller) => executeBatch(engine, request, caller),
    }),
    operation({
      name: 'cancel_execution',
      tag: 'Executions',
      summary: 'Cancel an execution, stopping it if it runs',
      description: 'Answers 409 already_finished if it finished first.',
      scopes: ['execute'],
      input: z.object({ id: text }),
      output: executionSchema,
      http: {
        method: 'POST',
        path: '/executions/:id/cancel',
        statuses: { 200: 'It is cancelled, and had no effect.' },
      },
      run: ({ id }, caller) => cancel(database, caller, id),
    }),
    operation({
      name: 'retry_execution',
      tag: 'Executions',
      summary: 'Run a failed execution again, as a linked new one',
      scopes: ['execute'],
      input: z.object({ id: text, wait }),
      output: executionSchema,
      http: { method: 'POST', path: '/executions/:id/retry', statuses, answer: answerExecution },
      run: ({ id, wait }, caller) => retry(engine, caller, id, wait),
    }),
    operation({
      name: 'get_execution',
      tag: 'Executions',
      summary: 'Read an execution, whatever its status',
      scopes: ['execute', 'read'],
      input: z.object({ id: text, wait }),
      output: executionSchema,
      http: { method: 'GET', path: '/executions/:id' },
      run: async ({ id, wait = 0 }, caller) =>
        awaitFinal(engine, caller.tenant_id, await findExecution(database, caller, id), wait, false),
    }),
    operation({
      name: 'list_executions',
      tag: 'Executions',
      summary: 'List executions, newest first',
      description: "Without the read scope, a key sees only its own agent's.",
      scopes: ['execute', 'read'],
      input: executionFilters,
      output: pageOf(executionSchema),
      http: { method: 'GET', path: '/executions' },
      run: (filters, caller) => reads.use(caller.tenant_id, (pool) => listExecutions(pool, caller, filters)),
    }),
  ]
}
