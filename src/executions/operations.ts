import { z } from 'zod'
import { pageOf, text } from '../base/fields.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { stateOperations } from '../states/operations.ts'
import { answerBatch, answerExecution, executionAnswers } from './answers.ts'
import { batchItems, batchSchema, executeBatch } from './batch.ts'
import { cancel, retry } from './control.ts'
import { detailsSchema, readDetails } from './details.ts'
import { awaitFinal, type Engine, execute } from './execute.ts'
import { executionSchema } from './execution.ts'
import { callFields, queueingFields, waitField } from './fields.ts'
import { guardrailOperations } from './guardrail-operations.ts'
import { executionFilters, listExecutions } from './list.ts'
import { maskAnswer, maskInputRefusal } from './mask-answer.ts'
import { stateMaskFor } from './mask-state.ts'
import { prepare } from './prepare.ts'
import { findExecution } from './read.ts'
import { withinTask } from './task-link.ts'
import { validate, validationSchema } from './validate.ts'

const headers = { idempotency_key: 'idempotency-key', traceparent: 'traceparent' }

export function executionOperations(engine: Engine): Operation[] {
  const { database, reads, catalog } = engine
  return [
    operation({
      name: 'validate_action',
      tool: { effect: 'reads' },
      tag: 'Actions',
      summary: "Check an input and the action's preconditions, changing nothing",
      scopes: ['execute'],
      input: z.object(callFields),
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
      input: z.object({ ...callFields, ...queueingFields }),
      output: executionSchema,
      http: {
        method: 'POST',
        path: '/actions/:name/execute',
        body: 'input',
        headers,
        statuses: executionAnswers,
        answer: answerExecution,
      },
      run: (request, caller) =>
        request.task_id
          ? withinTask(database, request, caller).then((call) => execute(engine, call, caller))
          : execute(engine, request, caller),
    }),
    operation({
      name: 'execute_batch',
      tag: 'Executions',
      summary: 'Execute up to 1,000 calls',
      description:
        'Answers for each item. With atomic, they run in order in one transaction, all or nothing. With saga, one after another, and a failure rolls back those that finished.',
      scopes: ['execute'],
      input: z.object({
        items: batchItems,
        atomic: z.boolean().default(false),
        saga: z.boolean().default(false),
        ...queueingFields,
      }),
      output: batchSchema,
      http: {
        method: 'POST',
        path: '/executions',
        body: '*',
        query: ['wait', 'priority', 'run_at', 'task_id'],
        headers,
        statuses: { ...executionAnswers, 207: 'Some items were refused or failed.' },
        answer: answerBatch,
      },
      run: async (request, caller) =>
        executeBatch(engine, request.task_id ? await withinTask(database, request, caller) : request, caller),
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
      run: ({ id }, caller) => maskAnswer(database, caller, cancel(database, caller, id)),
    }),
    operation({
      name: 'retry_execution',
      tag: 'Executions',
      summary: 'Run a failed execution again, as a linked new one',
      scopes: ['execute'],
      input: z.object({ id: text, wait: waitField }),
      output: executionSchema,
      http: { method: 'POST', path: '/executions/:id/retry', statuses: executionAnswers, answer: answerExecution },
      run: ({ id, wait }, caller) =>
        maskAnswer(database, caller, retry(engine, caller, id, wait)).catch(async (error: unknown) => {
          throw await maskInputRefusal(database, caller, id, error)
        }),
    }),
    operation({
      name: 'get_execution',
      tool: { effect: 'reads' },
      tag: 'Executions',
      summary: 'Read an execution, whatever its status',
      scopes: ['execute', 'read', 'approve'],
      input: z.object({ id: text, wait: waitField }),
      output: executionSchema,
      http: { method: 'GET', path: '/executions/:id' },
      run: async ({ id, wait = 0 }, caller) => {
        const execution = await findExecution(database, caller, id)
        return maskAnswer(database, caller, awaitFinal(engine, caller.tenant_id, execution, wait, false))
      },
    }),
    operation({
      name: 'get_execution_details',
      tag: 'Executions',
      summary: "Read an execution's task, its state before and after, and its rollback",
      scopes: ['execute', 'read', 'approve'],
      input: z.object({ id: text }),
      output: detailsSchema,
      http: { method: 'GET', path: '/executions/:id/details' },
      run: ({ id }, caller) => reads.use(caller.tenant_id, (pool) => readDetails(pool, caller, id)),
    }),
    operation({
      name: 'list_executions',
      tag: 'Executions',
      summary: 'List executions, newest first',
      description: "Without the read scope, a key sees only its own agent's.",
      scopes: ['execute', 'read', 'approve'],
      input: executionFilters,
      output: pageOf(executionSchema),
      http: { method: 'GET', path: '/executions' },
      run: (filters, caller) => reads.use(caller.tenant_id, (pool) => listExecutions(pool, caller, filters)),
    }),
    ...guardrailOperations(engine),
    ...stateOperations(database, (caller) => stateMaskFor(database, caller)),
  ]
}
