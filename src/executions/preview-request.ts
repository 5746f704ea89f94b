import { sql } from 'kysely'
import { Marks } from '../actions/schema/marks.ts'
import { Secrets } from '../actions/schema/secrets.ts'
import { ActaError } from '../base/errors.ts'
import type { Database } from '../db/database.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import { findRequest } from './approval.ts'
import { readBinding } from './details.ts'
import type { Engine } from './execute.ts'
import type { Execution } from './execution.ts'
import { maskError, maskExecutionFor, readSecrets } from './mask.ts'
import { maskStateChange } from './mask-state.ts'
import { type Preview, preview } from './preview.ts'
import { readTerms } from './read.ts'

/** Shows no more than the approver could read once the execution had run. */
async function maskPreview(database: Database, caller: Caller, request: Execution, result: Preview): Promise<Preview> {
  const marks = await Marks.read(database)
  const lineages = await readSecrets(database, caller.tenant_id, [request.execution_id])
  const secrets = lineages.get(request.execution_id)?.secrets ?? new Secrets()
  const { output } = marks.mask({ ...request, output: result.output }, secrets)
  const versions = await database.asEngine(sql<{ name: string; version: number }>`
    select head.name, version from acta.current_actions head join acta.actions using (action_id)
    where head.name = any (${marks.actions})`)
  // First, since a follow-up's sensitive fields add to the secrets.
  const messages = result.messages.map((message) => {
    if (message.kind === 'message') return hasScope(caller, 'admin') ? message : { ...message, payload: null }
    const current = versions.find(({ name }) => name === message.action)
    if (!current) return message
    const { input } = marks.mask({ ...message, action_version: current.version, output: null }, secrets)
    return { ...message, input }
  })
  const { state, error } = result
  return {
    ...result,
    output: secrets.hide(output),
    error: error && !secrets.isEmpty ? maskError(error, secrets) : error,
    preconditions: result.preconditions.map((check) => ({ ...check, message: secrets.hide(check.message) })),
    state: state && {
      state_key: secrets.hide(state.state_key),
      before: secrets.hide(state.before),
      after: secrets.hide(state.after),
    },
    messages: messages.map((message) =>
      message.kind === 'message'
        ? { ...message, payload: secrets.hide(message.payload) }
        : { ...message, input: secrets.hide(message.input) },
    ),
  }
}

/** Runs a request for approval as it would run now, with its own agent, claims and version, and rolls it back. */
export async function previewRequest({ database, reads }: Engine, caller: Caller, id: string): Promise<Preview> {
  const request = await findRequest(database, caller, id)
  if (request.status !== 'awaiting_approval') {
    throw new ActaError(
      'not_awaiting_approval',
      `This execution does not await approval. Its status is ${request.status}.`,
      {
        execution: await maskExecutionFor(database, caller, request),
      },
    )
  }
  const { action, order_key } = await readBinding(database, caller, id)
  const { claims, expected_version } = await readTerms(database, caller, id)
  const result = await preview(reads, action, {
    tenant_id: caller.tenant_id,
    caller_id: request.caller_id,
    key_id: request.key_id ?? caller.key_id,
    claims,
    action: action.name,
    action_id: action.action_id,
    action_version: action.version,
    input: request.input,
    state_key: request.state_key ?? undefined,
    order_key: order_key ?? undefined,
    expected_version,
    trace_id: request.trace_id,
    priority: request.priority,
    run_at: undefined,
  })
  const shown = { ...result, state: result.state && (await maskStateChange(database, caller, result.state)) }
  return request.caller_id === caller.agent_id ? shown : maskPreview(database, caller, request, shown)
}
