import { z } from 'zod'
import type { Catalog } from '../actions/catalog.ts'
import { ActaError } from '../base/errors.ts'
import { pageOf, text } from '../base/fields.ts'
import { problem } from '../base/problem.ts'
import { type HttpAnswer, type Operation, operation } from '../identity/operation.ts'
import { awaitFinal, type Engine, execute } from './execute.ts'
import { type Execution, executionSchema } from './execution.ts'
import { prepare } from './prepare.ts'
import { executionFilters, listExecutions, maySee, readExecution } from './read.ts'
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

/** Only a success is 200, so a client that checks nothing but the status is still right. */
function answerExecution(execution: Execution): HttpAnswer {
  const { status, error, execution_id } = execution
  const location = `/executions/${execution_id}`
  if (!error) return { status: status === 'success' ? 200 : 202, body: execution, location }
  const more = { precondition: error.precondition, replayed: execution.replayed, execution }
  return { status: 409, body: problem(409, error.code, error.message, more), location }
}

export function executionOperations(engine: Engine, catalog: Catalog): Operation[] {
  const { database } = engine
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
        return validate(database, action, prepare(action, request.input, caller, request))
      },
    }),
    operation({
      name: 'execute_action',
      tag: 'Actions',
      summary: 'Execute an action',
      description: 'Checks the input and queues the execution. A worker decides the preconditions.',
      scopes: ['execute'],
      input: z.object({
        ...call,
        wait,
        idempotency_key: text.optional().describe('A repeat with the same key yields the first execution.'),
        traceparent: z.string().optional().describe('W3C Trace Context.'),
      }),
      output: executionSchema,
      http: {
        method: 'POST',
        path: '/actions/:name/execute',
        body: 'input',
        headers: { idempotency_key: 'idempotency-key', traceparent: 'traceparent' },
        statuses: {
          200: 'It succeeded.',
          202: 'It is accepted, and not finished.',
          409: 'It failed or was cancelled.',
        },
        answer: answerExecution,
      },
      run: async (request, caller) => execute(engine, await catalog.find(request.name, caller), request, caller),
    }),
    operation({
      name: 'get_execution',
      tag: 'Executions',
      summary: 'Read an execution, whatever its status',
      scopes: ['execute', 'read'],
      input: z.object({ id: text, wait }),
      output: executionSchema,
      http: { method: 'GET', path: '/executions/:id' },
      async run({ id, wait = 0 }, caller) {
        const execution = z.regexes.guid.test(id) ? await readExecution(database, caller.tenant_id, id) : undefined
        if (execution && maySee(caller, execution)) return awaitFinal(engine, caller.tenant_id, execution, wait, false)
        throw new ActaError('not_found', `There is no execution "${id}" that this key may see.`)
      },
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
      run: (filters, caller) => listExecutions(database, caller, filters),
    }),
  ]
}
