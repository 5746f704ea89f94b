import type { ExportFilters } from '../filters.ts'
import type { Reader } from '../pages.ts'
import type { Stretch } from './conversation.ts'
import { recordedConversations } from './from-events.ts'
import { loneCalls, tracedCalls } from './from-executions.ts'
import { ChatLine } from './line.ts'

/** The filters choose conversations, which are then whole. */
export async function* readConversations(
  read: Reader,
  tenantId: string,
  filters: ExportFilters,
): AsyncGenerator<Stretch[]> {
  if (filters.kind !== 'execution') {
    yield* recordedConversations(read, tenantId, filters, 'task_id')
    yield* recordedConversations(read, tenantId, filters, 'trace_id')
  }
  if (filters.kind !== 'event') {
    yield* loneCalls(read, tenantId, filters)
    yield* tracedCalls(read, tenantId, filters)
  }
}

export async function* toChat(pages: AsyncIterable<Stretch[]>): AsyncGenerator<string> {
  let line: ChatLine | undefined
  let lastKey: string | undefined
  for await (const page of pages) {
    let text = ''
    for (const { turns, ...names } of page) {
      const key = names.task_id === null ? `trace ${names.trace_id}` : `task ${names.task_id}`
      if (!line || key !== lastKey) {
        text += line?.end() ?? ''
        line = new ChatLine(names)
        lastKey = key
      }
      for (const turn of turns) line.add(turn)
    }
    yield text + (line?.take() ?? '')
  }
  if (line) yield line.end()
}
