import type { Marks } from '../../actions/schema/marks.ts'
import { isRecord, masked, type Secrets } from '../../actions/schema/secrets.ts'
import { parseJson, stringifyJson } from '../../base/json.ts'
import type { NewEvent } from '../../events/event.ts'
import { eventPayloads } from '../../events/read.ts'

/** Models give arguments and take results as JSON within a string. That stays a string, and the same one if it can. */
function throughText(value: unknown, mask: (value: unknown) => unknown): unknown {
  if (value === undefined || value === null) return value
  if (typeof value !== 'string') return mask(value)
  let parsed: unknown
  try {
    parsed = parseJson(value)
  } catch {
    return mask(value)
  }
  const shown = stringifyJson(mask(parsed))
  return shown === stringifyJson(parsed) ? value : shown
}

/** Masks the fields that the event's tool marks, and adds their values to `secrets`. `version` is its current one. */
export function maskToolCall(event: NewEvent, marks: Marks, version: number, secrets: Secrets): NewEvent {
  const action = event.tool
  if (!action || !marks.has(action)) return event
  const maskCall = (input: Record<string, unknown>, output?: unknown): { input: unknown; output?: unknown } =>
    marks.mask({ action, action_version: version, input, output }, secrets)
  const maskInput = (input: unknown): unknown => (isRecord(input) ? maskCall(input).input : masked)
  // An agent may record the output, the whole execution, or the problem that holds it.
  const maskResult = (result: unknown): unknown => {
    if (isRecord(result) && isRecord(result.execution)) return { ...result, execution: maskResult(result.execution) }
    if (isRecord(result) && result.execution_id && isRecord(result.input) && 'output' in result) {
      return { ...result, ...maskCall(result.input, result.output) }
    }
    return maskCall({}, result).output
  }
  return {
    ...event,
    parameters: throughText(event.parameters, maskInput),
    result: throughText(event.result, maskResult),
    content: event.role === 'tool' ? throughText(event.content, maskResult) : event.content,
  }
}

export function hideCopies(event: NewEvent, secrets: Secrets): NewEvent {
  if (secrets.isEmpty) return event
  return { ...event, ...Object.fromEntries(eventPayloads.map((field) => [field, secrets.hide(event[field])])) }
}
