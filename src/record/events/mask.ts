import type { Marks } from '../../actions/schema/marks.ts'
import { masked, Secrets } from '../../actions/schema/secrets.ts'
import { isRecord, parseJson, stringifyJson } from '../../base/json.ts'
import type { ActaEvent } from '../../events/event.ts'
import { eventPayloads } from '../../events/read.ts'
import type { Lineage } from '../../executions/mask.ts'

type AnyEvent = Partial<ActaEvent>

/** Models give arguments and take results as JSON within a string. That stays a string, and the same one if it can. */
function throughText(value: unknown, mask: (value: unknown) => unknown): unknown {
  if (value === undefined || value === null) return value
  if (typeof value !== 'string' || !/^\s*[[{"]/.test(value)) return mask(value)
  try {
    const parsed = parseJson(value)
    const shown = stringifyJson(mask(parsed))
    return shown === stringifyJson(parsed) ? value : shown
  } catch {
    // It is no JSON, or is nested too deeply to walk.
    return mask(value)
  }
}

/** Masks the fields that the action marks, and adds their values to `secrets`. */
function maskCall(event: AnyEvent, marks: Marks, action: string, version: number, secrets: Secrets): AnyEvent {
  const mask = (input: Record<string, unknown>, output?: unknown): { input: unknown; output?: unknown } =>
    marks.mask({ action, action_version: version, input, output }, secrets)
  const maskInput = (input: unknown): unknown => (isRecord(input) ? mask(input).input : masked)
  // An agent may record the output, all or part of the execution, or the problem that holds it.
  const maskResult = (given: unknown): unknown => {
    const result = mask({}, given).output
    if (!isRecord(result)) return result
    return {
      ...result,
      ...(isRecord(result.execution) && { execution: maskResult(result.execution) }),
      ...('execution_id' in result && isRecord(result.input) && { input: maskInput(result.input) }),
      ...('output' in result && { output: mask({}, result.output).output }),
    }
  }
  return {
    parameters: throughText(event.parameters, maskInput),
    result: throughText(event.result, maskResult),
    content: event.role === 'tool' ? throughText(event.content, maskResult) : event.content,
  }
}

function hideCopies<Event extends AnyEvent>(event: Event, secrets: Secrets): Event {
  if (secrets.isEmpty) return event
  const hide = (payload: unknown): unknown => {
    if (typeof payload !== 'string') return secrets.hide(payload)
    // Within JSON a copy can be escaped, and a secret can be JSON itself, so both forms are searched.
    return secrets.hide(throughText(payload, (value) => secrets.hide(value)))
  }
  return { ...event, ...Object.fromEntries(eventPayloads.map((field) => [field, hide(event[field])])) }
}

/**
 * Masks each event by the marks of the action that it names, and by the secrets of the execution that it points to.
 * A task's events share their secrets: what a tool was given, a user may have said. An event with nothing to look for
 * comes back as the same object. Without `versionOf`, the marks of every version count.
 */
export function maskEvents<Event extends AnyEvent>(
  events: Event[],
  marks: Marks,
  lineages: Map<string, Lineage> | undefined,
  versionOf?: (action: string) => number | undefined,
): Event[] {
  const tasks = new Map<Event['task_id'], { secrets: Secrets; toolOfCall: Map<string, string> }>()
  const marked = events.map((event) => {
    const task = tasks.getOrInsertComputed(event.task_id, () => ({ secrets: new Secrets(), toolOfCall: new Map() }))
    const { secrets, toolOfCall } = task
    secrets.include(lineages?.get(event.execution_id?.toLowerCase() ?? '')?.secrets)
    // A tool's message often names only the call that it answers.
    const tool = event.tool ?? toolOfCall.get(event.tool_call_id ?? '')
    if (tool && event.tool_call_id) toolOfCall.set(event.tool_call_id, tool)
    const action = [tool, event.action].find((name) => name && marks.has(name))
    if (!action) return { event, secrets }
    // Another tool's parameters need not fit the action's input.
    const version = (action === tool && versionOf?.(action)) || 0
    return { event: { ...event, ...maskCall(event, marks, action, version, secrets) }, secrets }
  })
  return marked.map(({ event, secrets }) => hideCopies(event, secrets))
}
