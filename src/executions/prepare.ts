import type { DeployedAction } from '../actions/catalog.ts'
import { invalidInput } from '../base/errors.ts'
import { parseTraceparent } from '../base/traceparent.ts'
import type { Caller } from '../identity/caller.ts'
import type { Execution, ExecutionError } from './execution.ts'
import { renderKey } from './keys.ts'

/** A row for `acta.submit`. */
export interface NewExecution {
  tenant_id: string
  caller_id: string
  key_id: string
  claims: Record<string, string> | undefined
  action: string
  action_id: number
  action_version: number
  input: Record<string, unknown>
  state_key: string | undefined
  order_key: string | undefined
  expected_version: number | undefined
  trace_id: string | undefined
  priority: number | undefined
  run_at: string | undefined
  task_id?: string
  reply_to?: string
  /** Makes it await approval, for this long. */
  approval_ms?: number
  origin?: Execution['origin']
  parent_id?: string
  /** A look-up is submitted with its outcome. */
  execution_id?: string
  created_at?: string
  status?: 'success' | 'failed'
  output?: unknown
  error?: ExecutionError | null
}

export interface CallOptions {
  expected_version?: number
  traceparent?: string
  priority?: number
  run_at?: string
  task_id?: string
  /** Set by `withinTask`. */
  task_trace_id?: string
}

/** As whom an execution runs. */
export type Actor = Pick<Caller, 'tenant_id' | 'agent_id' | 'key_id' | 'claims'>

/** Checks the input, and works out the keys that the action's templates give. */
export function prepare(action: DeployedAction, body: unknown, actor: Actor, options: CallOptions): NewExecution {
  const input = action.checkInput(body)
  const { state, order_key } = action.contract
  const state_key = state ? renderKey(state.key, input, actor) : undefined
  if (options.expected_version !== undefined && state_key === undefined) {
    throw invalidInput([{ path: 'expected_version', message: `"${action.name}" changes no existing state.` }])
  }
  return {
    tenant_id: actor.tenant_id,
    caller_id: actor.agent_id,
    key_id: actor.key_id,
    claims: Object.keys(actor.claims).length > 0 ? actor.claims : undefined,
    action: action.name,
    action_id: action.action_id,
    action_version: action.version,
    input,
    state_key,
    order_key: order_key ? renderKey(order_key, input, actor) : undefined,
    expected_version: options.expected_version,
    trace_id: parseTraceparent(options.traceparent)?.traceId ?? options.task_trace_id,
    task_id: options.task_id,
    priority: options.priority,
    run_at: options.run_at,
  }
}
