import { setImmediate } from 'node:timers/promises'
import { createAnthropic } from '@ai-sdk/anthropic'
import { createOpenAI } from '@ai-sdk/openai'
import pLimit from 'p-limit'
import { storable } from '../base/storable.ts'
import { type ChatModels, type ChatReply, type ChatRequest, ModelFailure } from './chat.ts'
import { sortFailure } from './failures.ts'
import { post } from './post.ts'
import { type Generated, type SdkModel, sdkPrompt, sdkTool } from './prompt.ts'
import { quoteInputs, RawArguments, storableArguments } from './raw-arguments.ts'

export interface ProviderSettings {
  url?: string | undefined
  key?: string | undefined
}

export interface ModelSettings {
  openai?: ProviderSettings
  anthropic?: ProviderSettings
  /** For one attempt, from connecting to the reply's last byte. */
  timeoutMs?: number | undefined
}

interface Provider {
  url: string
  model(name: string, options: { baseURL: string; apiKey: string; fetch: typeof fetch }): SdkModel
  /** Whether arguments travel as JSON objects, which the SDK would read into doubles, and not as text. */
  inlineArguments: boolean
}

const providers = {
  openai: {
    url: 'https://api.openai.com/v1',
    model: (name, options) => createOpenAI(options).chat(name),
    inlineArguments: false,
  },
  anthropic: {
    url: 'https://api.anthropic.com/v1',
    model: (name, options) => createAnthropic(options).messages(name),
    inlineArguments: true,
  },
} satisfies Record<string, Provider>

const defaultTimeoutMs = 300_000

export function connectModels(settings: ModelSettings): ChatModels {
  const names = (['openai', 'anthropic'] as const).filter((name) => settings[name]?.url || settings[name]?.key)
  const oneAtATime = pLimit(1)
  return {
    providers: names,
    async ask(request) {
      const name = names.find((candidate) => request.model.startsWith(`${candidate}:`))
      if (!name) throw new ModelFailure('permanent', `No provider is set up for the model ${request.model}.`)
      // Each call starts in its own turn of the event loop, so that hundreds at once do not hold up executions.
      await oneAtATime(() => setImmediate())
      request.signal?.throwIfAborted()
      const attempt = new AbortController()
      const stop = (): void => attempt.abort(request.signal?.reason)
      const expire = (): void => attempt.abort(new ModelFailure('transient', 'The model did not answer in time.'))
      const deadline = setTimeout(expire, settings.timeoutMs ?? defaultTimeoutMs)
      request.signal?.addEventListener('abort', stop)
      try {
        return await generate(providers[name], settings[name] ?? {}, request, attempt.signal)
      } catch (error) {
        throw attempt.signal.aborted ? attempt.signal.reason : sortFailure(error)
      } finally {
        clearTimeout(deadline)
        request.signal?.removeEventListener('abort', stop)
      }
    },
  }
}

/** `doGenerate` is the SDK's single attempt: it neither retries nor parses and checks the calls. */
async function generate(
  { url: defaultUrl, model, inlineArguments }: Provider,
  { url, key }: ProviderSettings,
  request: ChatRequest,
  signal: AbortSignal,
): Promise<ChatReply> {
  const started = performance.now()
  const raw = new RawArguments()
  let sentLength = 0
  const send: typeof fetch = async (address, init) => {
    const body = raw.restore(String(init?.body), inlineArguments)
    sentLength = body.length
    const answer = await post(String(address), Object.fromEntries(new Headers(init?.headers)), body, signal)
    return new Response(inlineArguments ? quoteInputs(answer) : answer)
  }
  // Given no address or no key, the SDK would take them from variables that are not Acta's.
  const options = { baseURL: url || defaultUrl, apiKey: key || 'none', fetch: send }
  const generated = await model(request.model.slice(request.model.indexOf(':') + 1), options).doGenerate({
    prompt: sdkPrompt(request, raw),
    tools: request.tools.map(sdkTool),
    maxOutputTokens: request.maxOutputTokens,
  })

  const text = storable(generated.content.map((part) => (part.type === 'text' ? part.text : '')).join(''))
  const calls = generated.content
    .filter((part) => part.type === 'tool-call')
    .map(({ toolCallId, toolName, input }) => ({
      id: storable(toolCallId),
      name: storable(toolName),
      arguments: storableArguments(inlineArguments ? unquote(input) : input),
    }))
  const writtenLength = calls.reduce((sum, call) => sum + call.name.length + call.arguments.length, text.length)
  return {
    text,
    calls,
    finish: finishOf(generated),
    input_tokens: tokens(generated.usage.inputTokens.total, sentLength),
    output_tokens: tokens(generated.usage.outputTokens.total, writtenLength),
    latency_ms: Math.round(performance.now() - started),
  }
}

const unquote = (input: string): string => (JSON.parse(input) as { raw?: string } | null)?.raw ?? input

function finishOf({ finishReason, response }: Generated): ChatReply['finish'] {
  const body = response?.body as { choices?: { message: { refusal?: string | null } }[] } | undefined
  if (finishReason.unified === 'content-filter' || body?.choices?.[0]?.message.refusal) return 'refused'
  return finishReason.unified === 'length' ? 'cut_off' : 'done'
}

/** Estimated where a server reports no believable count, so that budgets still run out. */
function tokens(reported: number | undefined, characters: number): number {
  return reported && reported > 0 && reported < 100_000_000 ? Math.ceil(reported) : Math.ceil(characters / 4)
}
