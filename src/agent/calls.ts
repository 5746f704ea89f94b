import { createHash, randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import stableStringify from 'safe-stable-stringify'
import { ActaError } from '../base/errors.ts'
import { parseJson, stringifyJson } from '../base/json.ts'
import { storable } from '../base/storable.ts'
import { wordExecution } from '../client/tool-result.ts'
import { backoffMs } from '../db/lease.ts'
import { type Engine, refuseOverRate, replay } from '../executions/execute.ts'
import { type Execution, isFinal } from '../executions/execution.ts'
import { findFirst } from '../executions/replay.ts'
import type { Caller } from '../identity/caller.ts'
import type { ToolCall, ToolSpec } from '../models/chat.ts'
import { hasCreatedTask } from '../tasks/create.ts'
import type { Toolbox, ToolResult } from '../tools/toolbox.ts'
import type { Subtasks } from './built-ins.ts'
import type { ClaimedTask } from './claim.ts'
import { readArguments } from './events.ts'
import type { Agent, Park, Standing } from './journal.ts'
import type { OutsideTools } from './outside-tools.ts'
import { overBudget } from './stops.ts'
import type { ToolTurn } from './turns.ts'

/** How long a call keeps its task on the worker, waiting for an execution. Then the task is parked. */
const longestStaySeconds = 5
const mostOutages = 4
const outcomeUnknown =
  'This call was interrupted, and may or may not have been made. A message has arrived. Read it first.'

export interface Calling {
  task: ClaimedTask
  standing: Standing
  /** Names the task, the step and the call. */
  key: string
  /** An earlier attempt may have made this call already. */
  resumed: boolean
  signal: AbortSignal
}

export function callerFor({ tenant_id, agent_id }: ClaimedTask, agent: Agent): Caller {
  const { actions, claims, rate_limit, backlog_limit } = agent
  return { tenant_id, agent_id, key_id: 'model', scopes: ['execute'], actions, claims, rate_limit, backlog_limit }
}

/** The tools of an agent's model: actions, built-ins and those of outside servers. */
export class Calls {
  readonly #engine: Engine
  readonly #toolbox: Toolbox
  readonly #outside: OutsideTools | undefined

  constructor(engine: Engine, toolbox: Toolbox, outside: OutsideTools | undefined) {
    this.#engine = engine
    this.#toolbox = toolbox
    this.#outside = outside
  }

  async list(task: ClaimedTask, { agent, left }: Standing, signal: AbortSignal): Promise<ToolSpec[]> {
    const own = this.#toolbox
      .list(callerFor(task, agent))
      .filter(({ name }) => name !== 'acta_create_subtask' || (left.depth ?? 1) > 0)
      .map(({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema }))
    return [...own, ...(await this.#outsideTools(task, agent, signal))]
  }

  /** Gives the call's result, or what the task must wait for before the same call is made again. */
  async run(call: ToolCall, calling: Calling): Promise<ToolTurn | { park: Park }> {
    const { name } = call
    const { standing, signal } = calling
    if (name === 'acta_create_subtask' && (standing.left.depth ?? 1) <= 0) throw overBudget('depth_budget_exceeded')
    for (let outages = 0; ;) {
      signal.throwIfAborted()
      const result = await this.#attempt(call, calling)
      const { refusal, execution, is_error, retry_after = 1 } = result
      if (refusal === 'unavailable') {
        if (++outages > mostOutages) throw new ActaError(refusal, 'The database is not answering.')
        await sleep(backoffMs(outages, 500), undefined, { signal })
      } else if (refusal === 'rate_limited' || refusal === 'backlog_full') {
        return { park: { ms: retry_after * 1000 } }
      } else if (execution && !isFinal(execution.status)) {
        return { park: { execution_id: execution.execution_id } }
      } else if (name === 'acta_wait_for_subtasks' && !is_error && (parseJson(result.text) as Subtasks).open > 0) {
        return { park: { subtasks: true } }
      } else return toTurn(call, result)
    }
  }

  async #outsideTools(task: ClaimedTask, { tools, actions }: Agent, signal: AbortSignal): Promise<ToolSpec[]> {
    const listed = tools.length > 0 ? await this.#outside?.list(tools, task.tenant_id, signal) : undefined
    return listed?.filter(({ name }) => !actions.includes(name) && !name.startsWith('acta_')) ?? []
  }

  async #attempt(call: ToolCall, { task, standing, key, resumed, signal }: Calling): Promise<ToolResult> {
    const { name } = call
    const { agent } = standing
    const caller = callerFor(task, agent)
    const traceparent = `00-${task.trace_id}-${randomBytes(8).toString('hex')}-01`
    const context = { idempotency_key: key, task_id: task.id, traceparent, wait: longestStaySeconds }
    try {
      const input = readArguments(call)
      // What has run is reported as it went, even if its grant has been withdrawn since.
      const first = resumed && (await findFirst(this.#engine.database, caller, name, { input, idempotency_key: key }))
      if (first) {
        const execution = await replay(this.#engine, caller, first, longestStaySeconds)
        return { ...wordExecution({ ...execution, replayed: execution.trace_id !== task.trace_id }), execution }
      }
      const isBuiltIn = name.startsWith('acta_')
      const mayBeOutside = !isBuiltIn && !agent.actions.includes(name)
      const isOutside =
        mayBeOutside && (await this.#outsideTools(task, agent, signal)).some((tool) => tool.name === name)
      if (standing.messages.length > 0) {
        // Nothing tells whether these were made before the task changed hands.
        if (resumed && (isOutside || name === 'acta_store_memory')) return { is_error: true, text: outcomeUnknown }
        const isRepeat =
          resumed && name === 'acta_create_subtask' && (await hasCreatedTask(this.#engine.database, caller, key))
        if (!isRepeat) return notRun(call, 'a message has arrived. Read it first')
      }
      if ((isBuiltIn || isOutside) && name !== 'acta_wait_for_subtasks') await this.#spendRate(caller)
      if (!isOutside || !this.#outside) return await this.#toolbox.call(name, input, caller, context)
      return await this.#outside.call(name, input, { caller, granted: agent.tools, signal })
    } catch (error) {
      signal.throwIfAborted()
      return this.#toolbox.refuse(name, error, caller, context)
    }
  }

  /** An action's call is counted when it is accepted. */
  async #spendRate({ tenant_id, agent_id, rate_limit }: Caller): Promise<void> {
    if (!rate_limit) return
    const rates = [{ ...rate_limit, subject: `agent ${agent_id}` }]
    await refuseOverRate(this.#engine.database, { tenant_id, rates }, 'spend_rate')
  }
}

export function notRun({ id, name }: ToolCall, cause: string): ToolTurn {
  return { role: 'tool', call_id: id, name, is_error: true, text: `This call was not made, because ${cause}.` }
}

/** Its message can quote a sensitive value in part, where masking would not find it, and the execution has it anyway. */
function outcomeOf({ output, error }: Execution): unknown {
  return error ? { error: { code: error.code, precondition: error.precondition } } : output
}

function recordOf({ name }: ToolCall, { execution, refusal, text, is_error }: ToolResult): unknown {
  if (execution) return outcomeOf(execution)
  // These refusals quote the arguments, which can hold a memory's text or part of a sensitive value.
  if (refusal === 'malformed_json' || (refusal && name === 'acta_store_memory')) return { error: { code: refusal } }
  if (is_error || name !== 'acta_search_memories') return undefined
  return { memory_ids: (parseJson(text) as { items: { memory_id: string }[] }).items.map((hit) => hit.memory_id) }
}

function fingerprintOf(call: ToolCall, outcome: unknown): string {
  let input = call.arguments
  try {
    input = stableStringify(readArguments(call)) ?? input
  } catch {
    // Arguments that are no JSON are compared as they were written.
  }
  return createHash('sha256')
    .update(stringifyJson([call.name, input, outcome]))
    .digest('base64')
}

function toTurn(call: ToolCall, result: ToolResult): ToolTurn {
  const recorded = recordOf(call, result)
  return {
    role: 'tool',
    call_id: call.id,
    name: call.name,
    text: storable(result.text),
    is_error: result.is_error,
    execution_id: result.execution?.execution_id,
    recorded,
    fingerprint: fingerprintOf(call, recorded === undefined ? result.text : recorded),
  }
}
