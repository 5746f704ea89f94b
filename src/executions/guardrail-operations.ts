import { z } from 'zod'
import { text } from '../base/fields.ts'
import { type Operation, operation } from '../identity/operation.ts'
import { answerExecution, executionAnswers } from './answers.ts'
import { decide } from './approval.ts'
import { type Engine, refuseOverRate } from './execute.ts'
import { executionSchema } from './execution.ts'
import { callFields, waitField } from './fields.ts'
import { gateFor } from './gate.ts'
import { maskAnswer } from './mask-answer.ts'
import { maskStateChange } from './mask-state.ts'
import { prepare } from './prepare.ts'
import { preview, previewSchema } from './preview.ts'
import { previewRequest } from './preview-request.ts'
import { rollback } from './rollback.ts'

const note = z.string().max(10_000).optional().describe('Why.')

export function guardrailOperations(engine: Engine): Operation[] {
  return [
    operation({
      name: 'preview_action',
      tool: { effect: 'reads' },
      tag: 'Actions',
      summary: 'Run an action on live data, and roll it back',
      scopes: ['execute'],
      input: z.object(callFields),
      output: previewSchema,
      http: { method: 'POST', path: '/actions/:name/preview', body: 'input' },
      async run(request, caller) {
        const action = await engine.catalog.find(request.name, caller)
        const row = prepare(action, request.input, caller, request)
        const gate = gateFor(action, row, request, caller)
        if (gate?.rates) await refuseOverRate(engine.database, gate, 'spend_rate')
        const result = await preview(engine.reads, action, row)
        return { ...result, state: result.state && (await maskStateChange(engine.database, caller, result.state)) }
      },
    }),
    operation({
      name: 'preview_execution',
      tag: 'Executions',
      summary: 'See what approving an execution would change',
      description: 'Runs it on live data as the agent that asked, and rolls it back.',
      scopes: ['approve'],
      input: z.object({ id: text }),
      output: previewSchema,
      http: { method: 'POST', path: '/executions/:id/preview' },
      run: ({ id }, caller) => previewRequest(engine, caller, id),
    }),
    operation({
      name: 'approve_execution',
      tag: 'Executions',
      summary: "Approve another agent's execution",
      scopes: ['approve'],
      input: z.object({ id: text, note, wait: waitField }),
      output: executionSchema,
      http: {
        method: 'POST',
        path: '/executions/:id/approve',
        body: '*',
        query: ['wait'],
        statuses: { 200: 'The approval is recorded. The execution shows how it stands.' },
      },
      run: (request, caller) => maskAnswer(engine.database, caller, decide(engine, caller, 'approved', request)),
    }),
    operation({
      name: 'reject_execution',
      tag: 'Executions',
      summary: "Reject another agent's execution",
      scopes: ['approve'],
      input: z.object({ id: text, note }),
      output: executionSchema,
      http: { method: 'POST', path: '/executions/:id/reject', body: '*', statuses: { 200: 'It is cancelled.' } },
      run: (request, caller) => maskAnswer(engine.database, caller, decide(engine, caller, 'rejected', request)),
    }),
    operation({
      name: 'rollback_execution',
      tag: 'Executions',
      summary: "Undo a successful execution with its action's rollback, at most once",
      scopes: ['execute'],
      input: z.object({ id: text, wait: waitField }),
      output: executionSchema,
      http: { method: 'POST', path: '/executions/:id/rollback', statuses: executionAnswers, answer: answerExecution },
      run: ({ id, wait }, caller) => maskAnswer(engine.database, caller, rollback(engine, caller, id, wait)),
    }),
  ]
}
