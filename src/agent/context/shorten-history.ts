import { storable } from '../../base/storable.ts'
import type { ChatMessage } from '../../models/chat.ts'

const noteSize = 100
const shortestCut = 200

/** In characters. */
export function sizeOf(messages: ChatMessage[]): number {
  let size = 0
  for (const message of messages) {
    size += message.text.length
    if (message.role === 'assistant') for (const call of message.calls) size += call.name.length + call.arguments.length
  }
  return size
}

/**
 * Drops the oldest steps, each with all of its results, and then cuts the texts of what is left. The newest step
 * always stays. So do user turns, since a redirect still binds after the steps around it have gone.
 */
export function shortenHistory(history: ChatMessage[], maxCharacters: number): ChatMessage[] {
  const excess = sizeOf(history) - maxCharacters
  if (excess <= 0) return history

  // Dropping by quarters keeps the history's start, and so the provider's cache, the same for several steps.
  const stride = Math.max(1, maxCharacters / 4)
  let toDrop = Math.ceil((excess + noteSize) / stride) * stride
  const newest = history.findLastIndex(({ role }) => role === 'assistant')
  let dropping = false
  let dropped = 0
  const kept = history.filter((message, index) => {
    if (message.role === 'user') return true
    if (message.role === 'assistant') {
      dropping = toDrop > 0 && index < newest
      if (dropping) dropped++
    }
    if (dropping) toDrop -= sizeOf([message])
    return !dropping
  })
  const text = `[Your first ${dropped} steps are left out to save room. Their calls were made: do not repeat them.]`
  const note: ChatMessage[] = dropped ? [{ role: 'user', text }] : []

  let fitted = kept
  for (let limit = maxCharacters; sizeOf(fitted) + sizeOf(note) > maxCharacters; limit *= 0.8) {
    fitted = kept.map((message) => cutMessage(message, Math.max(shortestCut, Math.floor(limit))))
    if (limit <= shortestCut) break
  }
  return [...note, ...fitted]
}

function cutMessage(message: ChatMessage, limit: number): ChatMessage {
  const text = cut(message.text, limit)
  if (message.role !== 'assistant') return { ...message, text }
  const calls = message.calls.map((call) =>
    call.arguments.length > limit ? { ...call, arguments: '{"left_out":"to save room"}' } : call,
  )
  return { ...message, text, calls }
}

function cut(text: string, limit: number): string {
  if (text.length <= limit) return text
  const mark = `… [cut from ${text.length} characters]`
  return storable(text.slice(0, limit - mark.length)) + mark
}
