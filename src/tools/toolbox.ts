import type { Catalog, DeployedAction } from '../actions/catalog.ts'
import { type Invoke, invoker } from '../actions/invoke.ts'
import { type ActaError, invalidInput, type ProblemCode } from '../base/errors.ts'
import { isRecord, stringifyJson } from '../base/json.ts'
import { type ToolText, wordExecution, wordRefusal } from '../client/tool-result.ts'
import type { AuditTrail } from '../events/audit.ts'
import { type Execution, executionSchema } from '../executions/execution.ts'
import { type Caller, hasScope } from '../identity/caller.ts'
import type { Operation } from '../identity/operation.ts'
import { actionTool, operationTool, type Tool } from './tool.ts'

/** Clients commonly give up after 60 s, and a model that hears nothing calls again. */
const longestWait = 45

/** What the program around the model supplies. */
export interface CallContext {
  idempotency_key?: string
  traceparent?: string
  /** The task that an action's execution belongs to. */
  task_id?: string
  /** Seconds to wait for an action's outcome. */
  wait?: number
}

export interface ToolResult extends ToolText {
  /** Fits the tool's `outputSchema`. */
  data?: Pick<Execution, 'execution_id' | 'status'> & { output?: unknown }
  execution?: Execution
  /** Why no execution or answer came of it. */
  refusal?: ProblemCode
  /** Seconds until a rate limit allows the call. */
  retry_after?: number
}

export interface ToolboxOptions extends AuditTrail {
  operations: Operation[]
  catalog: Catalog
  /** Logs an unexpected error, and hides its cause. */
  toRefusal(error: unknown): ActaError
}

interface BuiltIn {
  tool: Tool
  operation: Operation
  invoke: Invoke
}

/** A key's actions, and the operations that opt in, as tools for a model. It knows no protocol. */
export class Toolbox {
  readonly #options: ToolboxOptions
  readonly #execute: Invoke
  readonly #builtIns = new Map<string, BuiltIn>()
  readonly #actionTools = new WeakMap<DeployedAction, Tool>()

  constructor(options: ToolboxOptions) {
    const { operations, auditor } = options
    this.#options = options
    this.#execute = invoker(operations.find(({ name }) => name === 'execute_action') as Operation, auditor)
    for (const operation of operations) {
      if (!operation.tool) continue
      const tool = operationTool(operation, operation.tool)
      this.#builtIns.set(tool.name, { tool, operation, invoke: invoker(operation, auditor) })
    }
  }

  list(caller: Caller): Tool[] {
    const actions = this.#options.catalog.callableBy(caller).map((action) => {
      const tool = this.#actionTools.get(action) ?? actionTool(action)
      this.#actionTools.set(action, tool)
      return tool
    })
    const builtIns = [...this.#builtIns.values()].filter(({ operation }) =>
      operation.scopes.some((scope) => hasScope(caller, scope)),
    )
    return [...actions, ...builtIns.map(({ tool }) => tool)]
  }

  /** Never throws: whatever goes wrong is a result that the model can read. */
  async call(name: string, input: unknown, caller: Caller, context: CallContext = {}): Promise<ToolResult> {
    try {
      const builtIn = this.#builtIns.get(name)
      if (builtIn) return await callBuiltIn(builtIn, input, caller, context)
      const { idempotency_key, traceparent, task_id, wait = longestWait } = context
      const request = withoutUndefined({ name, input, wait, idempotency_key, traceparent, task_id })
      return executionResult((await this.#execute(request, caller)) as Execution)
    } catch (error) {
      return this.refuse(name, error, caller, context)
    }
  }

  /** Also for a call whose arguments could not be read. */
  async refuse(name: string, error: unknown, caller: Caller, context: CallContext = {}): Promise<ToolResult> {
    const { code, message, details } = this.#options.toRefusal(error)
    await this.#options.recordRefusal(caller, name, code, context.traceparent)
    return { ...wordRefusal({ ...details, code, message }), refusal: code, retry_after: details.retry_after }
  }
}

async function callBuiltIn(
  { operation, invoke }: BuiltIn,
  input: unknown,
  caller: Caller,
  context: CallContext,
): Promise<ToolResult> {
  if (!isRecord(input)) {
    throw invalidInput([{ path: '', message: 'The arguments must be a JSON object.' }])
  }
  const request: Record<string, unknown> = { ...input }
  for (const field of Object.keys(operation.http.headers ?? {})) request[field] = context[field as keyof CallContext]
  if (typeof request.wait === 'number') request.wait = Math.min(request.wait, context.wait ?? longestWait)
  const output = await invoke(withoutUndefined(request), caller)
  if (operation.output === executionSchema) return executionResult(output as Execution)
  return { is_error: false, text: stringifyJson(output ?? null) }
}

function withoutUndefined(fields: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined))
}

function executionResult(execution: Execution): ToolResult {
  const { execution_id, status, output, replayed } = execution
  // A replay's output may be masked or of an older version, and so need not fit the schema. The text has it.
  const hasOutput = status === 'success' && !replayed && fitsDoubles(output)
  return {
    ...wordExecution(execution, 'acta_get_execution'),
    data: hasOutput ? { execution_id, status, output } : { execution_id, status },
    execution,
  }
}

/** A client's JSON parser would round an `ExactNumber`, which refuses JSON.stringify. */
function fitsDoubles(value: unknown): boolean {
  try {
    JSON.stringify(value)
    return true
  } catch {
    return false
  }
}
