import { ActaError } from '../../base/errors.ts'
import { isRecord } from '../../base/json.ts'
import { readJson } from '../../base/read-json.ts'

/** Reads a JSON object by the API's own rules, so nothing is changed on its way there. */
export function readInput(bytes: Buffer): Record<string, unknown> {
  try {
    const value = readJson(bytes)
    if (isRecord(value)) return value
    throw new ActaError('invalid_input', 'Expected a JSON object.')
  } catch (error) {
    if (error instanceof ActaError) error.message = error.message.replace(/^The body/, 'This')
    throw error
  }
}
