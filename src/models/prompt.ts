import type { LanguageModel } from 'ai'
import type { JsonSchema } from '../base/json.ts'
import { storable } from '../base/storable.ts'
import type { ChatRequest, ToolSpec } from './chat.ts'
import type { RawArguments } from './raw-arguments.ts'

export type SdkModel = Extract<LanguageModel, { specificationVersion: 'v4' }>
export type Generated = Awaited<ReturnType<SdkModel['doGenerate']>>
type CallOptions = Parameters<SdkModel['doGenerate']>[0]

const cached = { anthropic: { cacheControl: { type: 'ephemeral' } } }

/** The history in a form that both providers take, whichever model wrote it and however badly. */
export function sdkPrompt({ system, messages }: ChatRequest, raw: RawArguments): CallOptions['prompt'] {
  const prompt: CallOptions['prompt'] = []
  const usedIds = new Set<string>()
  let unanswered: { given: string; sent: string }[] = []

  const sendableId = (given: string): string => {
    let sent = given
    for (let n = usedIds.size; usedIds.has(sent) || !/^[\w-]{1,40}$/.test(sent); n++) sent = `call_${n}`
    usedIds.add(sent)
    unanswered.push({ given, sent })
    return sent
  }

  if (system.trim()) prompt.push({ role: 'system', content: storable(system), providerOptions: cached })
  for (const message of messages) {
    const text = message.text.trim() ? storable(message.text) : '(empty)'
    if (message.role === 'user') {
      prompt.push({ role: 'user', content: [{ type: 'text', text }] })
    } else if (message.role === 'assistant') {
      unanswered = []
      const calls = message.calls.map((call) => ({
        type: 'tool-call' as const,
        toolCallId: sendableId(call.id),
        toolName: sendableName(call.name),
        input: raw.standIn(call.arguments),
      }))
      const silent = calls.length > 0 && !message.text.trim()
      prompt.push({ role: 'assistant', content: silent ? calls : [{ type: 'text', text }, ...calls] })
    } else {
      const call = unanswered.find(({ given }) => given === message.call_id)
      unanswered = unanswered.filter((other) => other !== call)
      const output = { type: message.is_error ? 'error-text' : 'text', value: text } as const
      const toolCallId = call?.sent ?? message.call_id
      prompt.push({
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId, toolName: sendableName(message.name), output }],
      })
    }
  }
  // The last message carries the budget, so the next step's prompt repeats only what comes before it.
  const lastStable = prompt.at(-2)
  if (lastStable) lastStable.providerOptions = cached
  return prompt
}

const sendableName = (name: string): string => name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed'

export function sdkTool({ name, description, input_schema }: ToolSpec): NonNullable<CallOptions['tools']>[number] {
  const { inputSchema, note } = plainSchemas.getOrInsertComputed(input_schema, makePlain)
  return { type: 'function', name, description: description + note, inputSchema }
}

interface PlainSchema {
  inputSchema: JsonSchema
  note: string
}

/** Every step sends the same schemas. */
const plainSchemas = new WeakMap<JsonSchema, PlainSchema>()

/** Providers take only a plain object at a schema's top, so other rules there are given in words. */
function makePlain(schema: JsonSchema): PlainSchema {
  const { $schema: _, oneOf, anyOf, allOf, not, enum: values, ...rest } = schema
  const rules = JSON.stringify({ oneOf, anyOf, allOf, not, enum: values })
  return {
    inputSchema: { properties: {}, ...(withItems(rest) as object), type: 'object' },
    note: rules === '{}' ? '' : `\n\nThe arguments must also fit this schema: ${rules}`,
  }
}

/** OpenAI refuses an array's schema that has no `items`. */
function withItems(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withItems)
  if (typeof schema !== 'object' || schema === null) return schema
  const entries = Object.entries(schema).map(([key, value]) => [key, withItems(value)])
  const isArray = 'type' in schema && [schema.type].flat().includes('array')
  return { ...Object.fromEntries(entries), ...(isArray && !('items' in schema) && { items: {} }) }
}
