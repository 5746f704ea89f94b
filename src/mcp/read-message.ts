import { ActaError, invalidInput } from '../base/errors.ts'
import { mayBeTooDense, readJson } from '../base/read-json.ts'

interface Message {
  method?: unknown
  params?: { arguments?: unknown }
}

export interface Incoming {
  message: Message
  /** A tool call's arguments. They go around the SDK, which would refuse bad ones without a record. */
  input?: unknown
  /** Why they could not be read as they were sent. */
  fault?: ActaError
}

export function readMessage(body: Buffer): Incoming {
  let message: Message | null
  let fault: ActaError | undefined
  try {
    message = readJson(body) as Message | null
  } catch (error) {
    if (!(error instanceof ActaError) || !error.errors) throw error
    message = parseLeniently(body)
    if (message?.method !== 'tools/call') throw error
    fault = invalidInput(
      error.errors.map((issue) => ({ ...issue, path: issue.path.replace(/^params\.arguments\.?/, '') })),
    )
  }
  if (typeof message !== 'object' || !message || Array.isArray(message)) {
    throw new ActaError('bad_request', 'The body must be one JSON-RPC message.')
  }
  if (message.method !== 'tools/call') return { message }
  const { arguments: input, ...params } = message.params ?? {}
  return { message: { ...message, params }, input: input ?? {}, fault }
}

function parseLeniently(body: Buffer): Message | null {
  const text = new TextDecoder().decode(body)
  try {
    return mayBeTooDense(text) ? null : JSON.parse(text)
  } catch {
    return null
  }
}
