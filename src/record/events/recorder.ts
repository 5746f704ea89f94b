import { invalidInput } from '../../base/errors.ts'
import { parseTraceparent } from '../../base/traceparent.ts'
import type { NewEvent } from '../../events/event.ts'
import { EventWriter, type Receipt } from '../../events/writer.ts'
import type { Engine } from '../../executions/execute.ts'
import type { Execution } from '../../executions/execution.ts'
import { maySee } from '../../executions/read.ts'
import type { Caller } from '../../identity/caller.ts'
import { ContextReader } from './context.ts'
import type { SentEvent } from './fields.ts'
import { maskEvents } from './mask.ts'

interface Sending {
  idempotency_key?: string
  traceparent?: string
}

function faultIn(event: SentEvent, linked: Execution | undefined): [field: string, message: string] | undefined {
  if (Object.keys(event).length === 0) return ['', 'The event is empty.']
  if (event.type === 'message' && !event.role) return ['role', 'A message needs a role.']
  if (event.type !== 'message' && event.role) return ['role', 'Only an event of the type message has a role.']
  // Tracing libraries give this while they are off, so it would join unrelated work in one trace.
  if (event.trace_id === '0'.repeat(32)) return ['trace_id', 'A trace id cannot be all zeros.']
  if (event.execution_id && !linked) return ['execution_id', 'There is no such execution that this key may see.']
  return undefined
}

/** Records the decisions and messages of agents that run elsewhere. */
export class Recorder {
  readonly #engine: Engine
  readonly #writer: EventWriter
  readonly #contexts: ContextReader

  constructor(engine: Engine) {
    this.#engine = engine
    this.#writer = new EventWriter(engine.database)
    this.#contexts = new ContextReader(engine.database)
  }

  /** `pathOf` gives an item's place in the request, for errors. */
  async record(
    caller: Caller,
    items: SentEvent[],
    sending: Sending,
    pathOf: (index: number) => string,
  ): Promise<Receipt[]> {
    const { tenant_id, agent_id, key_id } = caller
    const ids = items.flatMap(({ execution_id }) => execution_id?.toLowerCase() ?? [])
    const needsContext = items.some(({ tool, execution_id }) => tool ?? execution_id)
    const context = needsContext ? await this.#contexts.read(tenant_id, ids) : undefined
    const actions = this.#engine.catalog.callableBy({ ...caller, scopes: ['execute'], actions: null })
    const versionOf = (tool: string): number | undefined => actions.find(({ name }) => name === tool)?.version

    const events = items.map((item, index): NewEvent => {
      const named = context?.executions.get(item.execution_id?.toLowerCase() ?? '')
      const linked = named && maySee(caller, named) ? named : undefined
      const [field, message] = faultIn(item, linked) ?? []
      if (message) throw invalidInput([{ path: [pathOf(index), field].filter(Boolean).join('.'), message }])
      const action = actions.find(({ name }) => name === item.tool)
      return {
        ...item,
        tenant_id,
        agent_id,
        key_id,
        type: item.type ?? 'decision',
        trace_id: item.trace_id ?? parseTraceparent(sending.traceparent)?.traceId ?? linked?.trace_id,
        action: linked?.action ?? action?.name,
        tokens: item.tokens ?? sumOfTokens(item),
        // No header can hold a line break. The count lets a repeat with more or fewer items be told apart.
        ...(sending.idempotency_key && { idempotency_key: `${sending.idempotency_key}\n${index}`, of: items.length }),
      }
    })
    return this.#writer.append(context ? maskEvents(events, context.marks, context.lineages, versionOf) : events)
  }
}

function sumOfTokens({ input_tokens, output_tokens }: SentEvent): number | undefined {
  return (input_tokens ?? output_tokens) === undefined ? undefined : (input_tokens ?? 0) + (output_tokens ?? 0)
}
