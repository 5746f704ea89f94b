// A stateless MCP server whose one tool calls the SQL function: no key, no queue and no record.
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { createMcpHandler, McpServer, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server'
import { z } from 'zod'
import { openChargeFunction } from '../peers/charge-function.ts'
import { bestSettings, type Settings } from '../peers/settings.ts'

const charge = await openChargeFunction(process.argv[2] as string, 'charge', bestSettings('bare', 'http64') as Settings)
const inputSchema = z.object({ user_id: z.int32(), amount: z.int32().positive() })

function makeServer(): McpServer {
  const server = new McpServer({ name: 'bare', version: '1' })
  server.registerTool('charge', { inputSchema }, async (input) => ({
    content: [{ type: 'text', text: JSON.stringify({ ledger_id: await charge.call(input) }) }],
  }))
  return server
}

const modern = createMcpHandler(makeServer, { legacy: 'reject' })

async function answerLegacy(request: Request, options: { parsedBody: unknown }): Promise<Response> {
  const server = makeServer()
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: undefined,
    enableJsonResponse: true,
  })
  await server.connect(transport)
  try {
    return await transport.handleRequest(request, options)
  } finally {
    await server.close()
  }
}

const http = createServer(async (incoming, outgoing) => {
  const request = new Request('http://localhost/mcp', {
    method: 'POST',
    headers: incoming.headers as Record<string, string>,
  })
  const answer = incoming.headers['mcp-protocol-version'] === '2026-07-28' ? modern.fetch : answerLegacy
  const response = await answer(request, { parsedBody: await json(incoming) })
  outgoing.statusCode = response.status
  outgoing.setHeader('content-type', 'application/json').end(await response.text())
})

http.listen(0, '127.0.0.1', () => {
  console.log(JSON.stringify({ msg: 'peer ready', url: `http://127.0.0.1:${(http.address() as AddressInfo).port}` }))
})
process.on('disconnect', () => process.exit(0))
