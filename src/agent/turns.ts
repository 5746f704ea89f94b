import type { ChatMessage, ToolCall } from '../models/chat.ts'

export type UserTurn = Extract<ChatMessage, { role: 'user' }> & {
  /** The number of the person's message that this is. Without one, it says why an answer was not accepted. */
  heard?: number
}

export type ModelTurn = Extract<ChatMessage, { role: 'assistant' }> & {
  model: string
  input_tokens: number
  output_tokens: number
  latency_ms: number
  refused?: true
  /** The names in its calls that are of no tool that was offered. */
  unknown_tools?: string[]
}

export type ToolTurn = Extract<ChatMessage, { role: 'tool' }> & {
  /** The same for the same call with the same result. */
  fingerprint?: string
  execution_id?: string
  /** What the event holds in place of the text. */
  recorded?: unknown
}

/** A message of a task's conversation, as it is stored. */
export type Turn = UserTurn | ModelTurn | ToolTurn

export const stepsIn = (turns: Turn[]): number => turns.filter(({ role }) => role === 'assistant').length

export const lastHeard = (turns: Turn[]): number =>
  turns.reduce((last, turn) => (turn.role === 'user' && turn.heard) || last, 0)

/** The last reply's calls that have no result yet, each with its place in the reply. */
export function openCalls(turns: Turn[]): [index: number, call: ToolCall][] {
  const at = turns.findLastIndex(({ role }) => role === 'assistant')
  const reply = turns[at]
  return reply?.role === 'assistant' ? [...reply.calls.entries()].slice(turns.length - at - 1) : []
}

/** How many of the latest steps in a row achieved nothing: each call failed, or the answer was not accepted. */
export function failedSteps(turns: Turn[]): number {
  const lastGood = turns.findLastIndex((turn) => turn.role === 'tool' && !turn.is_error)
  return stepsIn(turns.slice(lastGood + 1))
}

const repeatWindow = 15

/** How often a result is among the latest, since a person last spoke. */
export function repeatsOf(turns: Turn[], fingerprint: string | undefined): number {
  if (!fingerprint) return 0
  return turns
    .slice(turns.findLastIndex((turn) => turn.role === 'user' && turn.heard) + 1)
    .filter((turn) => turn.role === 'tool')
    .slice(-repeatWindow)
    .filter((turn) => turn.fingerprint === fingerprint).length
}
