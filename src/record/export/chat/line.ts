import { stringifyJson } from '../../../base/json.ts'
import type { ActaEvent } from '../../../events/event.ts'
import { schemaVersion } from '../record.ts'

/** What a line needs of an event. An execution is given as a decision that has its result. */
export type Turn = Pick<ActaEvent, 'event_id' | 'type'> &
  Partial<Pick<ActaEvent, 'step' | 'role' | 'content' | 'reasoning' | 'trigger'>> &
  Partial<Pick<ActaEvent, 'tool' | 'tool_call_id' | 'parameters' | 'result'>>

interface Call {
  id: string
  name: string
  parameters: unknown
  result: unknown
}

/** OpenAI's limit on the calls of one turn. It also bounds what a line holds back. */
const mostCalls = 128

const asText = (value: unknown): string => (typeof value === 'string' ? value : stringifyJson(value ?? null))

/** Writes one conversation as it is read. Every call is followed by its result, and no result lacks its call. */
export class ChatLine {
  readonly #head: string
  #text = ''
  #count = 0
  #open: { step: Turn['step']; texts: Set<string>; calls: Call[] } | undefined

  constructor(names: { task_id: string | null; trace_id: string }) {
    this.#head = `${JSON.stringify({ schema_version: schemaVersion, ...names }).slice(0, -1)},"messages":[`
  }

  add(turn: Turn): void {
    if (turn.type === 'decision') this.#addDecision(turn)
    else if (turn.role === 'tool') {
      const call = this.#open?.calls.find(({ id, result }) =>
        turn.tool_call_id ? id === turn.tool_call_id : result === null,
      )
      if (call) call.result = turn.content
    } else {
      this.#closeTurn()
      const { role, content } = turn
      this.#write({ role, content: Array.isArray(content) ? content : asText(content ?? '') })
    }
  }

  /** The text written since the last call. */
  take(): string {
    const text = this.#text
    this.#text = ''
    return text
  }

  /** The rest of the line. A conversation with no message has none. */
  end(): string {
    this.#closeTurn()
    return this.#count > 0 ? `${this.take()}]}\n` : ''
  }

  #addDecision({
    event_id,
    step = null,
    reasoning,
    trigger,
    tool,
    tool_call_id,
    parameters,
    result = null,
  }: Turn): void {
    if (step === null || step !== this.#open?.step || this.#open.calls.length === mostCalls) this.#closeTurn()
    // An agent that records only decisions has its request there.
    if (this.#count === 0 && !this.#open && trigger) this.#write({ role: 'user', content: asText(trigger) })
    this.#open ??= { step, texts: new Set(), calls: [] }
    if (reasoning) this.#open.texts.add(reasoning)
    if (tool) this.#open.calls.push({ id: tool_call_id ?? callId(event_id), name: tool, parameters, result })
  }

  #closeTurn(): void {
    if (!this.#open) return
    const { texts, calls } = this.#open
    this.#open = undefined
    const content = [...texts].join('\n\n') || null
    const tool_calls = calls.map(({ id, name, parameters }) => ({
      id,
      type: 'function',
      function: { name, arguments: asText(parameters ?? {}) },
    }))
    if (calls.length > 0) this.#write({ role: 'assistant', content, tool_calls })
    else if (content) this.#write({ role: 'assistant', content })
    for (const { id, name, result } of calls)
      this.#write({ role: 'tool', tool_call_id: id, name, content: asText(result) })
  }

  #write(message: object): void {
    this.#text += (this.#count++ === 0 ? this.#head : ',') + stringifyJson(message)
  }
}

/** Within OpenAI's 40 characters. */
const callId = (id: string): string => `call_${id.replaceAll('-', '')}`
