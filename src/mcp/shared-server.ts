import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
  type Server,
  type Transport,
} from '@modelcontextprotocol/server'

/** Tool calls of the 2025 revisions share one server, since making one and a web Request for each costs more than the call. */
export class SharedServer<Exchange> {
  readonly #open = new Map<RequestId, { exchange: Exchange; resolve(answer: JSONRPCMessage): void }>()
  readonly #connected: Promise<void>
  #lastId = 0
  readonly #transport: Transport = {
    start: async () => {},
    close: async () => {},
    send: async (answer) => {
      if (!('method' in answer) && answer.id !== undefined) this.#open.get(answer.id)?.resolve(answer)
    },
  }

  constructor(makeServer: (exchangeOf: (id: RequestId) => Exchange) => Server) {
    this.#connected = makeServer((id) => this.#open.get(id)?.exchange as Exchange).connect(this.#transport)
  }

  /** Anything else, and any doubtful header, is for the SDK's HTTP transport to judge. */
  takes(message: unknown, headers: Record<string, unknown>): message is JSONRPCRequest {
    return (
      /^2025-(06-18|11-25)$/.test(String(headers['mcp-protocol-version'])) &&
      ['application/json', 'text/event-stream'].every((type) => String(headers.accept).includes(type)) &&
      isJSONRPCRequest(message) &&
      message.method === 'tools/call' &&
      message.params?._meta?.['io.modelcontextprotocol/protocolVersion'] === undefined
    )
  }

  /** Clients choose the same ids, so each request has one of ours while it is inside. */
  async answer(request: JSONRPCRequest, exchange: Exchange): Promise<string> {
    await this.#connected
    const id = ++this.#lastId
    const answer = await new Promise<JSONRPCMessage>((resolve) => {
      this.#open.set(id, { exchange, resolve })
      this.#transport.onmessage?.({ ...request, id })
    })
    this.#open.delete(id)
    return JSON.stringify({ ...answer, id: request.id })
  }
}
