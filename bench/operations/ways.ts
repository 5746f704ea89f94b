import { createClient } from '../../src/client/index.ts'
import { acta } from '../contenders/acta.ts'
import { runProgram } from '../harness/processes.ts'
import { type Input, place, type Site, send, sendPlaced, type Who } from './api.ts'
import type { Case } from './case.ts'

/** Makes one request, and gives its answer. Throws if it was refused. */
export type Way = (input: Input) => Promise<unknown>

export const wayNames = ['REST', 'MCP', 'Client', 'CLI'] as const
export type Ways = { REST: Way } & Partial<Record<(typeof wayNames)[number], Way>>

async function askMcp<Result>(site: Site, who: Who, method: string, params: object): Promise<Result> {
  const headers = { accept: 'application/json, text/event-stream', 'mcp-protocol-version': '2025-11-25' }
  const text = await send(`${site.url}/mcp`, site.keys[who], 'POST', { jsonrpc: '2.0', id: 1, method, params }, headers)
  const { result } = JSON.parse(text) as { result?: Result & { isError?: boolean } }
  if (!result || result.isError) throw new Error(`MCP's ${method} gave ${text.slice(0, 1000)}`)
  return result
}

export async function readToolNames(site: Site): Promise<string[]> {
  return (await askMcp<{ tools: { name: string }[] }>(site, 'admin', 'tools/list', {})).tools.map(({ name }) => name)
}

function mcpWay(site: Site, { operation, who = 'admin' }: Case, tools: string[]): Way | undefined {
  const callTool = async (name: unknown, given: unknown): Promise<unknown> => {
    type Result = { structuredContent?: object; content: { text: string }[] }
    const { structuredContent, content } = await askMcp<Result>(site, who, 'tools/call', { name, arguments: given })
    return structuredContent ?? content[0]?.text
  }
  if (operation === 'list_tools') return () => askMcp(site, who, 'tools/list', {})
  if (operation === 'execute_action') return ({ name, body }) => callTool(name, body)
  if (!tools.includes(`acta_${operation}`)) return undefined
  return ({ body, ...fields }) => callTool(`acta_${operation}`, { ...fields, input: body })
}

function clientWay(site: Site, { operation, who = 'admin', client: own }: Case): Way {
  const client = createClient({ url: site.url, key: site.keys[who] })
  if (own) return (input) => own(client, input)
  type Untyped = (method: string, path: string, options: object) => Promise<{ data?: unknown; error?: unknown }>
  const parseAs = ['download_blob', 'export_records'].includes(operation) ? 'text' : 'json'
  return async (input) => {
    const { method, path, params, body } = place(site, operation, input)
    const bytes = Buffer.isBuffer(body) && { bodySerializer: () => body, headers: { 'content-type': 'text/plain' } }
    const { data, error } = await (client.http.request as Untyped)(method, path, { params, body, parseAs, ...bytes })
    if (error) throw new Error(`The client's ${operation} gave ${JSON.stringify(error)}`)
    return data
  }
}

function commandWay(site: Site, { who = 'admin', command }: Case): Way | undefined {
  if (!command) return undefined
  return (input) => {
    const program = acta(site.databaseUrl, ...command(input))
    const env = { ...program.env, ACTA_URL: site.url, ACTA_KEY: site.keys[who] }
    return runProgram({ ...program, env }).catch((error: Error & { stdout: string }) => {
      // A retry that has not finished, or that failed again, is an answer too.
      if (program.args[1] === 'retry' && error.stdout) return error.stdout
      throw error
    })
  }
}

export function restWay(site: Site, { operation, who = 'admin' }: Case): Way {
  return (input) => sendPlaced(site, who, place(site, operation, input))
}

export function waysOf(site: Site, one: Case, tools: string[]): Ways {
  return {
    REST: restWay(site, one),
    MCP: mcpWay(site, one, tools),
    Client: clientWay(site, one),
    CLI: commandWay(site, one),
  }
}
