import { createInterface } from 'node:readline'
import type { Readable, Writable } from 'node:stream'
import { outcomeUnknown } from '../client/tool-result.ts'

interface Message {
  id?: unknown
  method?: string
  params?: { name?: unknown; _meta?: Record<string, unknown> }
}

/** Relays each line to `/mcp`, and each answer back. Bodies pass as they are, so no number is rounded on the way. */
export async function bridge(url: string, key: string, input: Readable, output: Writable): Promise<void> {
  const relays = new Set<Promise<unknown>>()
  // Latin-1 keeps every byte, so the server is the one to judge the encoding.
  for await (const line of createInterface({ input: input.setEncoding('latin1'), crlfDelay: Infinity })) {
    if (!line.trim()) continue
    const relayed: Promise<unknown> = relay(url, key, Buffer.from(line, 'latin1'))
      .then((answer) => answer && output.write(`${answer}\n`))
      .finally(() => relays.delete(relayed))
    relays.add(relayed)
  }
  await Promise.all(relays)
}

function failure(id: unknown, code: number, message: string): string {
  return JSON.stringify({ jsonrpc: '2.0', id, error: { code, message } })
}

async function relay(url: string, key: string, body: Buffer): Promise<string | undefined> {
  let message: Message
  try {
    message = JSON.parse(new TextDecoder().decode(body)) ?? {}
  } catch {
    return failure(null, -32700, 'The line is not valid JSON.')
  }
  const { id } = message
  const doubt = message.method === 'tools/call' ? ` ${outcomeUnknown}` : ''
  try {
    const headers = { ...routingHeaders(message), authorization: `Bearer ${key}` }
    const response = await fetch(`${url}/mcp`, { method: 'POST', headers, body, redirect: 'error' })
    const text = await response.text()
    if (id === undefined) return undefined
    const answer = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : {}
    if (answer.jsonrpc && answer.id === id) return text
    const refusal = `Acta answered ${response.status}. ${answer.detail ?? answer.error?.message ?? ''}`.trim()
    // A proxy's 502 or 504 can come after the call was accepted.
    return failure(id, -32000, response.status >= 500 ? `${refusal}${doubt}` : refusal)
  } catch (error) {
    const { message: cause } = ((error as Error).cause ?? error) as Error
    return id === undefined
      ? undefined
      : failure(id, -32000, `No answer from ${new URL(url).origin}: ${cause}.${doubt}`)
  }
}

/** From revision 2026-07-28, HTTP repeats these parts of the message in headers. */
function routingHeaders({ method = '', params }: Message): Record<string, string> {
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' }
  const revision = params?._meta?.['io.modelcontextprotocol/protocolVersion']
  if (typeof revision !== 'string') return headers
  const name = params?.name
  return {
    ...headers,
    'mcp-protocol-version': revision,
    'mcp-method': method,
    ...(typeof name === 'string' && {
      'mcp-name': /^[\w.-]+$/.test(name) ? name : `=?base64?${Buffer.from(name).toString('base64')}?=`,
    }),
  }
}
