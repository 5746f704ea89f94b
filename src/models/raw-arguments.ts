import { randomUUID } from 'node:crypto'
import { storable } from '../base/storable.ts'

const marker = randomUUID()
const inlineStandIn = new RegExp(`\\{"${marker}":(\\d+)\\}`, 'g')
const quotedStandIn = new RegExp(`"\\{\\\\"${marker}\\\\":(\\d+)\\}"`, 'g')

/** Carries the history's arguments past the SDK, which takes them only as values and so would round long numbers. */
export class RawArguments {
  readonly #texts: string[] = []

  standIn(text: string): Record<string, number> {
    // Anthropic, and many servers that speak OpenAI's format, take only an object.
    return { [marker]: this.#texts.push(isObject(text) ? text : JSON.stringify({ invalid_arguments: text })) - 1 }
  }

  restore(body: string, inline: boolean): string {
    return body.replace(inline ? inlineStandIn : quotedStandIn, (_, index: string) => {
      const text = this.#texts[Number(index)] ?? '{}'
      return inline ? text : JSON.stringify(text)
    })
  }
}

function isObject(text: string): boolean {
  try {
    JSON.parse(text)
    return text.trimStart().startsWith('{')
  } catch {
    return false
  }
}

/** In a message from Anthropic, turns each content block's `input` into `{"raw": its text}`. */
export function quoteInputs(message: string): string {
  const blockDepth = 3
  let quoted = ''
  let copied = 0
  let depth = 0
  let lastString = ''
  let start: number | undefined
  for (const { 0: token, index } of message.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[{}[\]]/gs)) {
    if (token === '{' || token === '[') {
      if (depth++ === blockDepth && lastString === '"input"') start = index
    } else if (token !== '}' && token !== ']') {
      lastString = token
    } else if (--depth === blockDepth && start !== undefined) {
      quoted += message.slice(copied, start) + JSON.stringify({ raw: message.slice(start, index + 1) })
      copied = index + 1
      start = undefined
    }
  }
  return quoted + message.slice(copied)
}

/** An escaped backslash and a whole pair are matched only to be passed over. */
const escapes = /\\\\|\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(\\u0000|\\ud[89a-f][\da-f]{2})/gi

/** Storable both as text and once parsed. Some servers send no text for a call without arguments. */
export function storableArguments(text: string): string {
  if (!text.trim()) return '{}'
  return storable(text).replace(escapes, (whole, bad?: string) => (bad ? '\uFFFD' : whole))
}
