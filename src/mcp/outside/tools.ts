import type { OutsideTools } from '../../agent/outside-tools.ts'
import { ActaError } from '../../base/errors.ts'
import { isRecord, stringifyJson } from '../../base/json.ts'
import type { FaultLog } from '../../base/log.ts'
import { readJson } from '../../base/read-json.ts'
import { storable } from '../../base/storable.ts'
import type { Storage } from '../../blobs/storage.ts'
import type { ToolText } from '../../client/tool-result.ts'
import type { Caller } from '../../identity/caller.ts'
import type { ToolSpec } from '../../models/chat.ts'
import { portable } from '../../tools/tool.ts'
import { readToolName, type ServerConfig, toolName } from './config.ts'
import { Connection } from './connection.ts'
import { readOn, readTool, wordResult } from './results.ts'

const longestDescription = 4000

interface Allowed {
  name: string
  /** As its server calls it. */
  tool: string
  connection: Connection
}

/** A tool is there only if the operator allows it, for this tenant, and the agent was granted it. */
export class McpTools implements OutsideTools {
  readonly #connections: Connection[]
  readonly #allowed: Allowed[]
  readonly #storage: Storage
  readonly #faults: FaultLog

  constructor(servers: ServerConfig[], storage: Storage, faults: FaultLog) {
    this.#connections = servers.map((server) => new Connection(server, faults))
    this.#allowed = this.#connections.flatMap((connection) => {
      const { name, tools } = connection.config
      return [...new Set(tools)].map((tool) => ({ name: toolName(name, tool), tool, connection }))
    })
    this.#storage = storage
    this.#faults = faults
  }

  async list(granted: string[], tenantId: string, signal?: AbortSignal): Promise<ToolSpec[]> {
    const specs = (await unlessAborted(Promise.all(this.#usable(granted, tenantId).map(describe)), signal)).flat()
    return specs.length > 0 ? [...specs, readTool] : []
  }

  async call(
    name: string,
    input: unknown,
    { caller, granted, signal }: { caller: Caller; granted: string[]; signal: AbortSignal },
  ): Promise<ToolText> {
    signal.throwIfAborted()
    const usable = this.#usable(granted, caller.tenant_id)
    const found = usable.find((allowed) => allowed.name === name)
    try {
      if (name === readToolName && usable.length > 0) return await readOn(this.#storage, caller, input)
      if (!found) return { is_error: true, text: 'You have no such tool.' }
      // The library would round a number that no double holds, and so act on another id than the model gave.
      const exact = readJson(Buffer.from(stringifyJson(input ?? {})))
      if (!isRecord(exact)) return { is_error: true, text: 'The arguments must be a JSON object.' }
      return await wordResult(
        this.#storage,
        caller,
        await unlessAborted(found.connection.call(found.tool, exact, signal), signal),
      )
    } catch (error) {
      signal.throwIfAborted()
      if (error instanceof ActaError && error.code === 'invalid_input') return { is_error: true, text: error.message }
      this.#faults.report("An outside tool's result could not be stored or read", error)
      return { is_error: true, text: 'The call was made, but its result could not be stored or read.' }
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#connections.map((connection) => connection.close()))
  }

  #usable(granted: string[], tenantId: string): Allowed[] {
    return this.#allowed.filter(
      ({ name, connection }) => granted.includes(name) && (connection.config.tenants?.includes(tenantId) ?? true),
    )
  }
}

/** Tasks share a connection's set-up, so one that is cancelled or handed back leaves it running and stops waiting. */
function unlessAborted<Value>(work: Promise<Value>, signal?: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const leave = (): void => reject(signal?.reason)
    if (signal?.aborted) leave()
    signal?.addEventListener('abort', leave)
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', leave))
  })
}

async function describe({ name, tool, connection }: Allowed): Promise<ToolSpec[]> {
  const tools = await connection.tools()
  // Still offered, so that the model can say what it lacks instead of answering as if there were no such tool.
  if (!tools) return [{ name, description: 'Its server cannot be reached just now.', input_schema: portable({}) }]
  const found = tools.find((listed) => listed.name === tool)
  if (!found) return []
  const description = storable((found.description ?? tool).slice(0, longestDescription))
  return [{ name, description, input_schema: portable(found.inputSchema) }]
}
