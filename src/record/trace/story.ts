import { z } from 'zod'
import { Marks } from '../../actions/schema/marks.ts'
import { ActaError } from '../../base/errors.ts'
import { type Page, timestamp } from '../../base/fields.ts'
import type { Database } from '../../db/database.ts'
import { readPage } from '../../db/read-page.ts'
import { eventTypes } from '../../events/event.ts'
import type { Execution } from '../../executions/execution.ts'
import { maskExecutionsFor } from '../../executions/mask.ts'
import { maskStateData } from '../../executions/mask-state.ts'
import type { Caller } from '../../identity/caller.ts'
import type { Attempt } from '../../outbox/message.ts'
import { readExecutions } from '../stream/records.ts'
import { type Step, stepsOf } from './steps.ts'

export const traceItemSchema = z
  .looseObject({
    type: z.enum([...eventTypes, 'execution', 'attempt', 'state', 'outcome', 'send', 'delivery']),
    at: timestamp,
    execution_id: z.uuid().nullable(),
  })
  .meta({ id: 'TraceItem' })

type TraceItem = z.infer<typeof traceItemSchema>
type Data = Record<string, unknown>
type Move = { execution_id: string; state_key: string; version: number; before: Data | null; after: Data }

function fieldsOf({ kind, n, record }: Step): object {
  const { execution_id, action, status, output, error, attempts, attempt_errors } = record as Execution
  const { history, status: _, ...message } = record as { history: Attempt[]; status: string }
  if (kind === 'attempt') return { execution_id, action, ...attempt_errors[n] }
  if (kind === 'outcome') return { execution_id, action, status, output, error, attempts }
  if (kind === 'send') return { ...message, status }
  if (kind === 'delivery') return { ...message, ...history[n] }
  return record
}

async function maskSteps(database: Database, caller: Caller, steps: Step[]): Promise<void> {
  if ((await Marks.read(database)).actions.length === 0) return
  const ofExecutions = steps.filter(({ kind }) => kind === 'execution' || kind === 'attempt' || kind === 'outcome')
  const shown = await maskExecutionsFor(
    database,
    caller,
    ofExecutions.map(({ record }) => record as Execution),
  )
  for (const [index, step] of ofExecutions.entries()) step.record = shown[index] as Execution

  const moves = steps.filter(({ kind }) => kind === 'state')
  // A state's key can be built from a sensitive field, so it is shown as its execution shows it.
  const movers = await readExecutions(
    database,
    caller.tenant_id,
    moves.map(({ record }) => (record as Move).execution_id),
    caller.agent_id,
  )
  for (const step of moves) {
    const move = step.record as Move
    const mask = (version: number, state_data: Data): Promise<Data> =>
      maskStateData(database, caller.tenant_id, { state_key: move.state_key, version, state_data }, caller.agent_id)
    const [before, after] = await Promise.all([
      move.before && mask(move.version - 1, move.before),
      mask(move.version, move.after),
    ])
    step.record = { ...move, before, after, state_key: movers.get(move.execution_id)?.state_key }
  }
}

/** Oldest first, and only what the caller may see. */
export async function readTrace(
  database: Database,
  caller: Caller,
  { trace_id, limit, cursor }: { trace_id: string; limit: number; cursor?: string },
): Promise<Page<TraceItem>> {
  const { items: steps, next_cursor } = await readPage<Step>(database, caller.tenant_id, {
    query: { limit: (count) => stepsOf(database, caller, trace_id, cursor ?? '', count) },
    limit,
    payloads: ['record'],
    cursorOf: ({ place }) => place,
  })
  if (steps.length === 0 && !cursor)
    throw new ActaError('not_found', `There is no trace "${trace_id}" that this key may see.`)
  await maskSteps(database, caller, steps)
  return { items: steps.map((step) => ({ type: step.kind, at: step.at, ...fieldsOf(step) }) as TraceItem), next_cursor }
}
