// The entry point acta-server/client/ai.
import { type JSONSchema7, jsonSchema, type Tool, type ToolExecutionOptions } from 'ai'
import type { ActaClient } from './client.ts'
import { OutcomeUnknownError, RefusedError } from './errors.ts'
import { stringifyJson } from './json.ts'
import { newIdempotencyKey } from './retry.ts'
import { type ToolText, wordExecution, wordRefusal } from './tool-result.ts'

export interface ActionToolOptions {
  /** Names one conversation, so that replaying it, in any process, repeats no effect. */
  conversationId?: string
  /** How many seconds a call waits for its outcome. The default is 30. */
  wait?: number
}

/** The actions that the client's key may call, as tools for the `ai` SDK. */
export async function actionTools<Paths extends object>(
  typedClient: ActaClient<Paths>,
  { conversationId, wait = 30 }: ActionToolOptions = {},
): Promise<Record<string, Tool<unknown, ToolText>>> {
  const client = typedClient as unknown as ActaClient

  async function execute(name: string, input: unknown, call: ToolExecutionOptions<unknown>): Promise<ToolText> {
    // Some providers number their calls from call_0 in every answer, so the id alone would swallow later calls.
    const scope = conversationId
      ? await digest([conversationId, call.messages, name, input, call.toolCallId])
      : newIdempotencyKey()
    const idempotencyKey = `${scope}:${call.toolCallId.replace(/[^\w-]/g, '_').slice(0, 100)}`
    try {
      return wordExecution(await client.execute(name, input, { idempotencyKey, wait, signal: call.abortSignal }))
    } catch (error) {
      if (error instanceof RefusedError) return wordRefusal({ ...error.problem, message: error.problem.detail })
      if (!(error instanceof OutcomeUnknownError) || call.abortSignal?.aborted) throw error
      const reference = error.executionId ? `execution ${error.executionId}` : `idempotency key ${idempotencyKey}`
      const text = `OUTCOME UNKNOWN: ${name} (${reference}) may or may not have happened. Do not report it as done. Do not call it again for this: it could happen twice.`
      return { is_error: true, text }
    }
  }

  const tools = (await client.actions()).map(({ name, description, preconditions, input_schema }) => {
    const needs = preconditions.map((precondition) => precondition.name).join(', ')
    const definition: Tool<unknown, ToolText> = {
      description: needs ? `${description}\nPreconditions: ${needs}.` : description,
      // The server checks the input, so that a bad call reaches the record too.
      inputSchema: jsonSchema(input_schema as JSONSchema7),
      execute: (input, call) => execute(name, input, call),
      toModelOutput: ({ output }) => ({ type: output.is_error ? 'error-text' : 'text', value: output.text }),
    }
    return [name, definition] as const
  })
  return Object.fromEntries(tools)
}

async function digest(value: unknown): Promise<string> {
  const hash = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(stringifyJson(value)))
  return Array.from(new Uint8Array(hash), (byte) => byte.toString(16).padStart(2, '0')).join('')
}
