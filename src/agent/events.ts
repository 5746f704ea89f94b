import type { Marks } from '../actions/schema/marks.ts'
import { masked } from '../actions/schema/secrets.ts'
import { isRecord } from '../base/json.ts'
import { readJson } from '../base/read-json.ts'
import type { NewEvent } from '../events/event.ts'
import type { ToolCall } from '../models/chat.ts'
import { maskEvents } from '../record/events/mask.ts'
import type { ClaimedTask } from './claim.ts'
import { type ModelTurn, stepsIn, type Turn } from './turns.ts'

type Fields = Omit<NewEvent, 'tenant_id' | 'agent_id'>

/** Some providers send nothing for a call without arguments. Throws an `ActaError`. */
export const readArguments = (call: ToolCall): unknown => readJson(Buffer.from(call.arguments.trim() || '{}'))

/** A memory can be private, or be forgotten later, so no event holds its text. A misnamed call may be meant as one. */
function parametersOf(call: ToolCall, isMisnamed: boolean): unknown {
  const mayBeMemory = isMisnamed || call.name === 'acta_store_memory'
  try {
    const input = readArguments(call)
    if (!mayBeMemory) return input
    return isRecord(input) ? Object.fromEntries(Object.keys(input).map((key) => [key, masked])) : masked
  } catch {
    return mayBeMemory ? masked : call.arguments
  }
}

function costOf({ model, input_tokens, output_tokens, latency_ms }: ModelTurn): Partial<Fields> {
  return { model, input_tokens, output_tokens, latency_ms, tokens: input_tokens + output_tokens }
}

function describe(turn: Turn, step: number, isAction: (name: string) => boolean): Fields[] {
  const naming = (name: string, tool_call_id: string): Partial<Fields> => ({
    tool: name.slice(0, 256),
    tool_call_id,
    action: isAction(name) ? name : undefined,
  })
  if (turn.role === 'user') return [{ type: 'message', role: 'user', content: turn.text }]
  if (turn.role === 'tool') {
    const { name, call_id, execution_id, is_error, text, recorded = text } = turn
    const data = { is_error }
    return [{ type: 'message', role: 'tool', step, ...naming(name, call_id), execution_id, content: recorded, data }]
  }
  const isMisnamed = ({ name }: ToolCall): boolean => !isAction(name) && Boolean(turn.unknown_tools?.includes(name))
  const calls = turn.calls.map((call) => ({
    ...naming(call.name, call.id),
    parameters: parametersOf(call, isMisnamed(call)),
  }))
  // The step's text and cost go on its first decision alone, so that sums are right.
  const [first, ...rest] = calls
  return [{ ...first, ...costOf(turn), reasoning: turn.text || undefined }, ...rest].map((fields) => ({
    ...fields,
    type: 'decision',
    step,
    step_type: 'execute',
    model: turn.model,
  }))
}

function within({ tenant_id, agent_id, trace_id, id }: ClaimedTask, fields: Fields): NewEvent {
  return { ...fields, tenant_id, agent_id, trace_id, task_id: id }
}

/** The record of turns that are about to be added, masked by the secrets of all the task's calls so far. */
export function eventsFor(
  task: ClaimedTask,
  added: Turn[],
  marks: Marks,
  isAction: (name: string) => boolean,
): NewEvent[] {
  const opening: Turn[] = task.turns.length === 0 ? [{ role: 'user', text: task.goal }] : []
  const step = stepsIn(task.turns) + stepsIn(added)
  const events = [...opening, ...added].flatMap((turn) => describe(turn, step, isAction))
  const earlier =
    marks.actions.length === 0
      ? []
      : task.turns.flatMap((turn) => describe(turn, 0, isAction)).filter(({ tool }) => tool && marks.has(tool))
  return maskEvents([...earlier, ...events], marks, undefined)
    .slice(earlier.length)
    .map((fields) => within(task, fields))
}

export function unusedReply(task: ClaimedTask, reply: ModelTurn): NewEvent {
  return within(task, { type: 'decision', step: stepsIn(task.turns) + 1, ...costOf(reply), data: { unused: true } })
}
