import type { Marks } from '../../actions/schema/marks.ts'
import { isRecord, masked, type Secrets } from '../../actions/schema/secrets.ts'
import { parseJson, stringifyJson } from '../../base/json.ts'
import type { NewEvent } from '../../events/event.ts'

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

/**
 * Masks the fields that the event's tool marks as sensitive, and then their copies and those of `secrets` in the rest
 * of it. `version` is the action's current one.
 */
export function maskEvent(event: NewEvent, marks: Marks, version: number, secrets: Secrets): NewEvent {
  const action = event.tool ?? ''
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
  const shown = { ...event }
  if (marks.has(action)) {
    shown.parameters = throughText(event.parameters, maskInput)
    shown.result = throughText(event.result, maskResult)
    if (event.role === 'tool') shown.content = throughText(event.content, maskResult)
  }
  for (const field of ['trigger', 'content', 'parameters', 'result'] as const) shown[field] = secrets.hide(shown[field])
  return { ...shown, reasoning: secrets.hide(shown.reasoning), data: secrets.hide(shown.data) }
}
