import {
  type ChatModels,
  type ChatReply,
  type ChatRequest,
  ModelFailure,
  type ToolCall,
  type ToolSpec,
} from '../models/chat.ts'

const failuresInAnOutage = 3

/** Stands between the loop and the model for one trial, and notes what passes. */
export class WatchedModels implements ChatModels {
  readonly providers: string[]
  readonly calls: ToolCall[] = []
  readonly offered = new Map<string, ToolSpec>()
  tokens = 0
  /** Why the trial can say nothing about the agent. */
  error: string | undefined
  /** The provider's last failure, if it has not answered since. */
  trouble: string | undefined
  #failures = 0
  readonly #models: ChatModels

  constructor(models: ChatModels) {
    this.#models = models
    this.providers = models.providers
  }

  readonly ask = async (request: ChatRequest): Promise<ChatReply> => {
    for (const tool of request.tools) this.offered.set(tool.name, tool)
    try {
      const reply = await this.#models.ask(request)
      this.#failures = 0
      this.trouble = undefined
      this.calls.push(...reply.calls)
      this.tokens += reply.input_tokens + reply.output_tokens
      return reply
    } catch (error) {
      if (request.signal?.aborted) throw error
      const failure = error instanceof ModelFailure ? error : new ModelFailure('permanent', (error as Error).message)
      if (failure.kind === 'transient') this.trouble = failure.message
      if (failure.kind === 'permanent' || (failure.kind === 'transient' && ++this.#failures >= failuresInAnOutage)) {
        this.error ??= failure.message
      }
      throw failure
    }
  }
}
