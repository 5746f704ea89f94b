import { Catalog } from '../actions/catalog.ts'
import type { ActaError } from '../base/errors.ts'
import type { FaultLog } from '../base/log.ts'
import { type Database, openDatabase } from '../db/database.ts'
import type { Listener } from '../db/listener.ts'
import { SharedPool } from '../db/shared-pool.ts'
import { auditTrail } from '../events/audit.ts'
import { executionOperations } from '../executions/operations.ts'
import { Securer } from '../executions/secure.ts'
import { Submitter } from '../executions/submit.ts'
import { Waiters } from '../executions/wait.ts'
import { GivenEmbeddings } from '../memory/embeddings/given.ts'
import { NearestMemories } from '../memory/embeddings/nearest.ts'
import { memoryOperations } from '../memory/operations.ts'
import { MemoryReads } from '../memory/reads.ts'
import { searchOperations } from '../memory/search/operations.ts'
import type { ChatModels } from '../models/chat.ts'
import type { EmbeddingEndpoint } from '../models/embedding-endpoint.ts'
import { agentOperations } from '../projects/agents.ts'
import { Toolbox } from '../tools/toolbox.ts'
import { AgentWorker } from './agent-worker.ts'
import { taskTools } from './built-ins.ts'
import { Calls } from './calls.ts'
import { Journal } from './journal.ts'
import type { OutsideTools } from './outside-tools.ts'

export interface LoopOptions {
  url: string
  /** The worker's own pool, for claims and leases. */
  database: Database
  listener: Listener
  faults: FaultLog
  models: ChatModels
  embeddings?: EmbeddingEndpoint | undefined
  outside?: OutsideTools | undefined
  toRefusal(error: unknown): ActaError
}

/** A pool apart from the worker's, so that busy tasks never keep a connection from an execution. */
const poolSize = 6
const connectionsForReads = 4

/** Of the API's operations, only these reach a model. None shows or steers another task. */
const offered = new Set(['execute_action', 'store_memory', 'search_memories', 'list_agents'])

export function assembleLoop(options: LoopOptions): { start(): Promise<void>; stop(): Promise<void> } {
  const { url, listener, faults, models, embeddings, outside, toRefusal } = options
  const database = openDatabase({ url, poolSize })
  const catalog = new Catalog(database, listener, faults)
  const waiters = new Waiters(database, listener, faults)
  const pool = new SharedPool(database, connectionsForReads)
  const engine = {
    database,
    reads: pool,
    catalog,
    waiters,
    submitter: new Submitter(database),
    securer: new Securer(database),
  }
  const reads = new MemoryReads(database, faults)
  const searcher = { pool, reads, vectors: new NearestMemories(database, embeddings) }
  const operations = [
    ...executionOperations(engine),
    ...memoryOperations(database, reads, new GivenEmbeddings(database, embeddings)),
    ...searchOperations(searcher),
    ...agentOperations(database),
  ]
  const toolbox = new Toolbox({
    operations: [...operations.filter(({ name }) => offered.has(name)), ...taskTools(database)],
    catalog,
    ...auditTrail(database, faults),
    toRefusal,
  })
  const journal = new Journal(database, (name) => catalog.has(name))
  const worker = new AgentWorker(options, {
    database,
    models,
    journal,
    searcher,
    calls: new Calls(engine, toolbox, outside),
  })
  return {
    async start() {
      await catalog.start()
      waiters.start()
      worker.start()
    },
    async stop() {
      await worker.stop(() => waiters.stop())
      await Promise.all([catalog.stop(), reads.flush()])
      await database.close()
    },
  }
}
