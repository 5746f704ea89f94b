import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text as readText } from 'node:stream/consumers'
import { parseJson, stringifyJson } from '../../src/base/json.ts'
import type { ChatMessage, ToolSpec } from '../../src/models/chat.ts'
import { connectModels } from '../../src/models/providers.ts'

/** A request in either wire format, read back into one shape. */
export interface Asked {
  provider: 'openai' | 'anthropic'
  model: string
  system: string
  /** Without the budget line, which is in `budget`. */
  messages: ChatMessage[]
  budget: string | undefined
  tools: ToolSpec[]
  /** The text of the first message, which starts with the goal. */
  task: string
  /** How many replies of the model the history holds. */
  step: number
  results: Extract<ChatMessage, { role: 'tool' }>[]
  headers: IncomingHttpHeaders
  raw: string
}

export interface Scripted {
  text?: string
  /** Arguments given as a string are sent as they are. */
  calls?: { name: string; arguments?: unknown; id?: string }[]
  finish?: 'cut_off' | 'refused'
  input_tokens?: number
  output_tokens?: number
  /** With a status, the answer is an error in the provider's format. */
  status?: number
  error?: { message?: string; type?: string; code?: string }
  headers?: Record<string, string>
  /** Takes over the response. */
  respond?: (response: ServerResponse) => void
}

/** A string is a reply with only that text. */
export type Script = (asked: Asked) => Scripted | string | Promise<Scripted | string>

/** A loopback server for OpenAI's Chat Completions and Anthropic's Messages, which refuses what they refuse. */
export async function startModels(script: Script = () => 'Done.') {
  let callCount = 0
  const server = createServer(async (request, response) => {
    const provider = request.url === '/v1/messages' ? 'anthropic' : 'openai'
    const fail = (status: number, given: Scripted['error'], headers = {}) => {
      const error = { type: status < 500 ? 'invalid_request_error' : 'api_error', message: 'Failed.', ...given }
      response.writeHead(status, { 'content-type': 'application/json', ...headers })
      response.end(JSON.stringify(provider === 'openai' ? { error } : { type: 'error', error }))
    }
    if (provider === 'openai' && request.url !== '/v1/chat/completions') return fail(404, {})
    let asked: Asked
    try {
      asked = read(provider, await readText(request), request.headers)
    } catch (error) {
      mock.refused.push((error as Error).message)
      return fail(400, { message: (error as Error).message })
    }
    mock.requests.push(asked)
    const scripted = await mock.script(asked)
    const reply = typeof scripted === 'string' ? { text: scripted } : scripted
    if (reply.respond) return reply.respond(response)
    if (reply.status) return fail(reply.status, reply.error, reply.headers)
    const calls = (reply.calls ?? []).map(({ name, id = `call_${++callCount}`, arguments: given = {} }) => ({
      id,
      name,
      arguments: typeof given === 'string' ? given : stringifyJson(given),
    }))
    response.writeHead(200, { 'content-type': 'application/json' })
    response.end((provider === 'openai' ? openAiReply : anthropicReply)(asked.model, reply, calls))
  })
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }), 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  const mock = {
    url,
    script,
    requests: [] as Asked[],
    /** Why each malformed request got 400. */
    refused: [] as string[],
    env: {
      ACTA_OPENAI_BASE_URL: url,
      ACTA_OPENAI_API_KEY: 'openai-test-key',
      ACTA_ANTHROPIC_BASE_URL: url,
      ACTA_ANTHROPIC_API_KEY: 'anthropic-test-key',
    },
    models: connectModels({ openai: { url, key: 'openai-test-key' }, anthropic: { url, key: 'anthropic-test-key' } }),
    async close() {
      server.closeAllConnections()
      await new Promise((resolve) => server.close(resolve))
    },
  }
  return mock
}

function openAiReply(model, { text, finish, input_tokens = 100, output_tokens = 10 }: Scripted, calls) {
  const tool_calls = calls.map(({ id, ...called }) => ({ id, type: 'function', function: called }))
  const message = { role: 'assistant', content: text ?? null, refusal: null, ...(calls.length && { tool_calls }) }
  const finish_reason =
    { cut_off: 'length', refused: 'content_filter' }[finish] ?? (calls.length ? 'tool_calls' : 'stop')
  return JSON.stringify({
    id: 'chatcmpl-1',
    object: 'chat.completion',
    created: 1,
    model,
    choices: [{ index: 0, message, finish_reason }],
    usage: {
      prompt_tokens: input_tokens,
      completion_tokens: output_tokens,
      total_tokens: input_tokens + output_tokens,
    },
  })
}

function anthropicReply(model, { text, finish, input_tokens = 100, output_tokens = 10 }: Scripted, calls) {
  const blocks = calls.map(({ id, name, arguments: given }) => {
    // This format cannot carry malformed JSON.
    const input = isJson(given) ? given : JSON.stringify(given)
    return `${JSON.stringify({ type: 'tool_use', id, name }).slice(0, -1)},"input":${input}}`
  })
  if (text) blocks.unshift(JSON.stringify({ type: 'text', text }))
  const stop_reason = { cut_off: 'max_tokens', refused: 'refusal' }[finish] ?? (calls.length ? 'tool_use' : 'end_turn')
  const usage = { input_tokens, output_tokens }
  const rest = { id: 'msg_1', type: 'message', role: 'assistant', model, stop_reason, stop_sequence: null, usage }
  return `{"content":[${blocks}],${JSON.stringify(rest).slice(1)}`
}

function isJson(text: string) {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

function must(condition: unknown, message: string) {
  if (!condition) throw new Error(message)
}

const textOf = (content) => (Array.isArray(content) ? content.map(({ text }) => text ?? '').join('') : (content ?? ''))

function read(provider: Asked['provider'], raw: string, headers: IncomingHttpHeaders): Asked {
  const body = parseJson(raw)
  const { system, messages, tools } = provider === 'openai' ? readOpenAi(body) : readAnthropic(body, headers)
  must(body.model && messages.length, 'model and messages are required')
  must(new Set(tools.map(({ name }) => name)).size === tools.length, 'tool names must be unique')
  for (const { name, input_schema: schema } of tools) {
    must(/^[\w-]{1,64}$/.test(name), `bad tool name ${name}`)
    must(schema?.type === 'object', `the schema of ${name} must be of type object`)
    must(!(schema.oneOf || schema.anyOf || schema.allOf), `the schema of ${name} has oneOf, anyOf or allOf at the top`)
  }
  let open = []
  for (const message of messages) {
    if (message.role === 'tool') {
      const call = open.find(({ id }) => id === message.call_id)
      must(call, `the result ${message.call_id} follows no call`)
      message.name = call.name
      open = open.filter((other) => other !== call)
    } else {
      must(!open.length, 'a call has no result')
      open = message.calls ?? []
      for (const { name } of open) must(/^[\w-]{1,64}$/.test(name), `bad tool name ${name}`)
    }
  }
  must(!open.length, 'a call has no result')
  const last = messages.at(-1)
  const budget = /\s*\[Budget left: ([^\]]*)\]$/.exec(last.text)
  if (budget) last.text = last.text.slice(0, budget.index)
  const step = messages.filter(({ role }) => role === 'assistant').length
  const results = messages.filter(({ role }) => role === 'tool')
  const task = messages[0].text
  return {
    provider,
    model: body.model,
    system,
    messages,
    budget: budget?.[1],
    tools,
    task,
    step,
    results,
    headers,
    raw,
  }
}

function readOpenAi(body) {
  must(body.tools?.length !== 0 && !(body.tools?.length > 128), 'tools must hold 1 to 128 items')
  const isSystem = ({ role }) => role === 'system' || role === 'developer'
  const messages = body.messages
    .filter((message) => !isSystem(message))
    .map(({ role, content, tool_calls, tool_call_id }) => {
      must(content != null || tool_calls?.length, 'content is required without tool_calls')
      const text = textOf(content)
      if (role === 'tool') return { role, call_id: tool_call_id, text, is_error: false }
      if (role === 'user') return { role, text }
      for (const { id } of tool_calls ?? []) must(id.length <= 40, 'a call id is too long')
      return { role, text, calls: (tool_calls ?? []).map((call) => ({ id: call.id, ...call.function })) }
    })
  const tools = (body.tools ?? []).map(({ function: { name, description, parameters } }) => ({
    name,
    description,
    input_schema: parameters,
  }))
  return { system: textOf(body.messages.find(isSystem)?.content), messages, tools }
}

function readAnthropic(body, headers: IncomingHttpHeaders) {
  must(headers['anthropic-version'] && body.max_tokens >= 1, 'anthropic-version and max_tokens are required')
  const ids = new Set()
  const messages = body.messages.flatMap(({ role, content }) => {
    const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content
    must(blocks.length, 'messages must have non-empty content')
    for (const { type, text } of blocks) must(type !== 'text' || text.trim(), 'text blocks must be non-empty')
    if (role === 'user') {
      return blocks.map(({ type, text, tool_use_id, content, is_error = false }) =>
        type === 'text' ? { role, text } : { role: 'tool', call_id: tool_use_id, text: textOf(content), is_error },
      )
    }
    const calls = blocks
      .filter(({ type }) => type === 'tool_use')
      .map(({ id, name, input }) => {
        must(/^[\w-]+$/.test(id) && !ids.has(id), 'tool_use ids must be unique and plain')
        ids.add(id)
        must(stringifyJson(input).startsWith('{'), 'tool_use.input must be an object')
        return { id, name, arguments: stringifyJson(input) }
      })
    return { role, text: textOf(blocks), calls }
  })
  return { system: textOf(body.system), messages, tools: body.tools ?? [] }
}
