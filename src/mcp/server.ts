import {
  createMcpHandler,
  isLegacyRequest,
  type RequestId,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server'
import { manifest } from '../base/package-root.ts'
import type { Caller } from '../identity/caller.ts'
import type { CallContext, Toolbox } from '../tools/toolbox.ts'
import type { Incoming } from './read-message.ts'
import { SharedServer } from './shared-server.ts'

export interface Exchange extends Incoming {
  toolbox: Toolbox
  caller: Caller
  traceparent: string | undefined
}

/** The low-level server registers no tools, so making one costs the same however many actions there are. */
function serverFor(exchangeOf: (id: RequestId) => Exchange): Server {
  const server = new Server({ name: 'acta', version: manifest.version }, { capabilities: { tools: {} } })
  server.setRequestHandler('tools/list', (_request, { mcpReq }) => {
    const { toolbox, caller } = exchangeOf(mcpReq.id)
    return { tools: toolbox.list(caller) }
  })
  server.setRequestHandler('tools/call', async ({ params: { name, _meta } }, { mcpReq }) => {
    const { toolbox, caller, input, fault, traceparent } = exchangeOf(mcpReq.id)
    const context: CallContext = {
      // The operation checks its type.
      idempotency_key: _meta?.['acta/idempotency-key'] as string | undefined,
      traceparent: typeof _meta?.traceparent === 'string' ? _meta.traceparent : traceparent,
    }
    const { text, is_error, data } = await (fault
      ? toolbox.refuse(name, fault, caller, context)
      : toolbox.call(name, input, caller, context))
    return { content: [{ type: 'text', text }], isError: is_error, ...(data && { structuredContent: data }) }
  })
  return server
}

export const shared: SharedServer<Exchange> = new SharedServer(serverFor)

// Without subscriptions every answer is one JSON body, and no stream outlives a revoked key.
const modern = createMcpHandler(({ authInfo }) => serverFor(() => authInfo?.extra?.exchange as Exchange), {
  legacy: 'reject',
  maxSubscriptions: 0,
})

export async function answer(request: Request, exchange: Exchange): Promise<Response> {
  const { message: parsedBody, caller } = exchange
  if (!(await isLegacyRequest(request, parsedBody))) {
    const authInfo = { token: '', clientId: caller.agent_id, scopes: caller.scopes, extra: { exchange } }
    return modern.fetch(request, { parsedBody, authInfo })
  }
  // The SDK's own fallback for the 2025 revisions would open an event stream for each call.
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: undefined,
    enableJsonResponse: true,
  })
  const server = serverFor(() => exchange)
  await server.connect(transport)
  try {
    return await transport.handleRequest(request, { parsedBody })
  } finally {
    await server.close()
  }
}
