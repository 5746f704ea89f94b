import { ActaError } from '../../base/errors.ts'
import { isRecord } from '../../base/json.ts'
import { readJson } from '../../base/read-json.ts'

const mostInputBytes = 4 * 2 ** 20

/** Stops where the API would refuse, so that an endless stream is not kept. */
export async function readInputStream(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of stream) {
    size += chunk.length
    if (size > mostInputBytes) throw new ActaError('body_too_large', 'The input is over the limit of 4 MiB.')
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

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
