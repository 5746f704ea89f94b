import { ActaError } from '../base/errors.ts'
import { stringifyJson } from '../base/json.ts'
import { readJson } from '../base/read-json.ts'
import type { ChatReply } from '../models/chat.ts'
import { checkApart } from '../tasks/check-apart.ts'
import { mostResultCharacters } from '../tasks/finish.ts'
import type { ClaimedTask } from './claim.ts'

function withoutFence(text: string): string {
  const trimmed = text.trim()
  const [opening, closing] = [trimmed.indexOf('```'), trimmed.lastIndexOf('```')]
  if (opening === closing || /^[[{"]/.test(trimmed)) return trimmed
  return trimmed.slice(opening + 3, closing).replace(/^json/i, '')
}

/** The task's result in a reply that calls nothing, or what to tell the model instead. */
export async function readAnswer(
  { tenant_id, result_schema }: ClaimedTask,
  { text, finish }: ChatReply,
): Promise<{ result: unknown } | { objection: string }> {
  if (finish === 'cut_off' || text.length > mostResultCharacters) {
    return { objection: 'Your answer was too long. Give a shorter one.' }
  }
  if (!text.trim()) return { objection: 'Your reply was empty. Call a tool, or give your answer.' }
  if (!result_schema) return { result: text }
  try {
    const result = readJson(Buffer.from(withoutFence(text)))
    await checkApart(tenant_id, { schema: stringifyJson(result_schema), result: stringifyJson(result) })
    return { result }
  } catch (error) {
    if (!(error instanceof ActaError) || error.code === 'unavailable') throw error
    return { objection: `Your answer must be JSON that fits the result's schema, and nothing else. ${error.message}` }
  }
}
