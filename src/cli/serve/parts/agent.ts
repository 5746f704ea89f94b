import type { OutsideTools } from '../../../agent/outside-tools.ts'
import { openStorage } from '../../../blobs/storage.ts'
import { openDatabase } from '../../../db/database.ts'
import { embeddingEndpoint } from '../../settings/embeddings.ts'
import { chatModels } from '../../settings/models.ts'
import { s3Settings } from '../../settings/storage.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function agentWorker(service: Service): Promise<Part> {
  const { config, faults } = service
  const models = service.models ?? (await chatModels(config))
  if (!models) return {}
  const [{ assembleLoop }, { toRefusal }] = await Promise.all([
    import('../../../agent/assemble.ts'),
    import('../../../http/answer.ts'),
  ])
  const outside = await openOutsideTools(service)
  const loop = assembleLoop({
    ...service,
    url: config.DATABASE_URL,
    models,
    outside: outside?.tools,
    embeddings: embeddingEndpoint(config),
    toRefusal: (error) => toRefusal(error, faults),
  })
  return { start: () => loop.start(), stop: () => loop.stop().finally(() => outside?.close()) }
}

async function openOutsideTools({
  config,
  faults,
}: Service): Promise<{ tools: OutsideTools; close(): Promise<void> } | undefined> {
  if (!config.ACTA_MCP_SERVERS) return undefined
  const [{ readServers }, { McpTools }] = await Promise.all([
    import('../../../mcp/outside/config.ts'),
    import('../../../mcp/outside/tools.ts'),
  ])
  const servers = readServers(config.ACTA_MCP_SERVERS)
  // Its own pool, so that storing large results never keeps a connection from an execution.
  const database = openDatabase({ url: config.DATABASE_URL, poolSize: 2 })
  const tools = new McpTools(servers, await openStorage(database, s3Settings(config)), faults)
  return { tools, close: () => tools.close().finally(() => database.close()) }
}
