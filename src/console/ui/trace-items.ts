import { type Execution, unwrap } from '../../client/index.ts'
import type { Schemas } from './schemas.ts'
import { useSession } from './session.ts'
import { type Pages, usePages } from './table.tsx'

/** The document leaves an item's other fields open. docs/events.md lists them. */
export type TraceItem = { at: string; execution_id: string | null } & (
  | Schemas['Event']
  | ({ type: 'execution' } & Execution)
  | { type: 'attempt'; attempt: number; code: string; message: string }
  | { type: 'state'; state_key: string; version: number; before: unknown; after: unknown }
  | ({ type: 'outcome' } & Pick<Execution, 'action' | 'status' | 'output' | 'error'>)
  | { type: 'send'; message_id: string; destination: string; status: string }
  | {
      type: 'delivery'
      message_id: string
      destination: string
      attempt: number
      http_status: number | null
      error: { message: string } | null
      duration_ms: number
    }
)

export function useTrace(trace_id: string): Pages<TraceItem> {
  const { http } = useSession()
  return usePages(['trace', trace_id], async (cursor, signal) => {
    const { items, next_cursor } = unwrap(
      await http.GET('/traces/{trace_id}', { params: { path: { trace_id }, query: { cursor } }, signal }),
    )
    return { items: items as TraceItem[], next_cursor }
  })
}
