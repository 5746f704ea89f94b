import type { JsonSchema } from '../base/json.ts'

export interface ToolSpec {
  name: string
  description: string
  input_schema: JsonSchema
}

export interface ToolCall {
  /** The provider's, which need not be unique beyond its own reply. */
  id: string
  name: string
  /** As the model wrote them, so that numbers stay exact. They need not be JSON. */
  arguments: string
}

export type ChatMessage =
  | { role: 'user'; text: string }
  | { role: 'assistant'; text: string; calls: ToolCall[] }
  | { role: 'tool'; call_id: string; name: string; text: string; is_error: boolean }

export interface ChatRequest {
  /** `openai:NAME` or `anthropic:NAME`. */
  model: string
  system: string
  messages: ChatMessage[]
  tools: ToolSpec[]
  maxOutputTokens?: number
  signal?: AbortSignal
}

/** PostgreSQL can store all of its text. */
export interface ChatReply {
  text: string
  calls: ToolCall[]
  finish: 'done' | 'cut_off' | 'refused'
  input_tokens: number
  output_tokens: number
  latency_ms: number
}

/** Its message names no address and no key. */
export class ModelFailure extends Error {
  override readonly name = 'ModelFailure'
  readonly kind: 'transient' | 'too_long' | 'permanent'
  readonly retryAfterMs: number

  constructor(kind: ModelFailure['kind'], message: string, retryAfterMs = 0) {
    super(message)
    this.kind = kind
    this.retryAfterMs = retryAfterMs
  }
}

export interface ChatModels {
  /** Those that the operator has set up. */
  providers: string[]
  /** One attempt. Throws a `ModelFailure`, or the signal's reason. */
  ask(request: ChatRequest): Promise<ChatReply>
}
