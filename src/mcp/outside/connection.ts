import {
  type CallToolResult,
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Tool,
} from '@modelcontextprotocol/client'
import type { FaultLog } from '../../base/log.ts'
import type { ServerConfig } from './config.ts'
import { mostMib, openTransport } from './transport.ts'

const listFreshMs = 60_000
const listRetryMs = 5000
const setUpMs = 30_000

const failure = (text: string): CallToolResult => ({ isError: true, content: [{ type: 'text', text }] })

interface Session {
  client: Client
  ready: Promise<void>
}

/** One server, connected on first use and again after any loss. What it tells a model names no address and no key. */
export class Connection {
  readonly config: ServerConfig
  readonly #faults: FaultLog
  readonly #stopping = new AbortController()
  #session?: Session
  #tools?: Tool[]
  #listing?: Promise<void>
  #listAgainAt = 0

  constructor(config: ServerConfig, faults: FaultLog) {
    this.config = config
    this.#faults = faults
  }

  /** The last list that it gave, if any. Only the first is waited for, so a server that hangs holds up no later step. */
  async tools(): Promise<Tool[] | undefined> {
    if (performance.now() >= this.#listAgainAt) {
      this.#listAgainAt = Number.POSITIVE_INFINITY
      const listing = this.#list()
      this.#listing ??= listing
    }
    await this.#listing
    return this.#tools
  }

  async call(
    name: string,
    input: Record<string, unknown>,
    signal: AbortSignal,
    mayRetry = true,
  ): Promise<CallToolResult> {
    const { timeout_seconds } = this.config
    let session: Session
    try {
      session = await this.#connected()
    } catch (error) {
      this.#report(error)
      return failure("The tool's server cannot be reached, so nothing ran. Try later, or go on without it.")
    }
    try {
      return await session.client.callTool({ name, arguments: input }, { signal, timeout: timeout_seconds * 1000 })
    } catch (error) {
      signal.throwIfAborted()
      if (error instanceof ProtocolError) return failure(`The tool's server gave an error: ${error.message}`)
      this.#report(error)
      if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
        // Other calls share the session, so it is given up only if the server cannot list its tools either.
        this.#listAgainAt = 0
        return failure(`The tool gave no answer in ${timeout_seconds} s. It may have run, or may still.`)
      }
      const status = error instanceof SdkHttpError ? error.status : undefined
      if (status === undefined || status === 400 || status === 404) await this.#drop(session)
      // By the protocol, a server that has forgotten a session answers 404 and runs nothing.
      if (status === 404 && mayRetry) return this.call(name, input, signal, false)
      const cause = status ? `answered HTTP ${status}` : `is down, or its answer was unreadable or over ${mostMib} MiB`
      return failure(`The tool's server ${cause}. The tool may have run.`)
    }
  }

  async close(): Promise<void> {
    this.#stopping.abort()
    if (this.#session) await this.#drop(this.#session)
  }

  async #list(): Promise<void> {
    let session: Session | undefined
    try {
      session = await this.#connected()
      const { tools } = await session.client.listTools(undefined, { timeout: setUpMs, cacheMode: 'refresh' })
      this.#tools = tools
      this.#listAgainAt = performance.now() + listFreshMs
      const missing = this.config.tools.filter((name) => !tools.some((tool) => tool.name === name))
      if (missing.length > 0) this.#report(new Error(`It has no tool named ${missing.join(' or ')}.`))
    } catch (error) {
      this.#report(error)
      this.#listAgainAt = performance.now() + listRetryMs
      if (session) await this.#drop(session)
    }
  }

  async #connected(): Promise<Session> {
    const { signal } = this.#stopping
    signal.throwIfAborted()
    if (!this.#session) {
      const versionNegotiation = { mode: 'auto', probe: { timeoutMs: 5000 } } as const
      const client = new Client({ name: 'acta', version: '1' }, { versionNegotiation })
      client.onclose = () => {
        if (this.#session?.client === client) this.#session = undefined
      }
      this.#session = { client, ready: client.connect(openTransport(this.config), { timeout: setUpMs, signal }) }
    }
    const session = this.#session
    try {
      await session.ready
      signal.throwIfAborted()
      return session
    } catch (error) {
      await this.#drop(session)
      throw error
    }
  }

  async #drop(session: Session): Promise<void> {
    if (this.#session === session) this.#session = undefined
    await session.client.close().catch((error) => this.#report(error))
  }

  #report(error: unknown): void {
    if (!this.#stopping.signal.aborted) this.#faults.report(`The MCP server ${this.config.name} failed`, error)
  }
}
