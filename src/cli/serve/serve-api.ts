import { setTimeout as sleep } from 'node:timers/promises'
import type { FastifyInstance } from 'fastify'
import { sql } from 'kysely'
import { Catalog } from '../../actions/catalog.ts'
import { actionOperations } from '../../actions/operations.ts'
import { versionOperations } from '../../actions/version-operations.ts'
import { type Database, openDatabase } from '../../db/database.ts'
import { SharedPool } from '../../db/shared-pool.ts'
import { auditTrail } from '../../events/audit.ts'
import { executionOperations } from '../../executions/operations.ts'
import { OverloadGuard } from '../../executions/overload.ts'
import { Securer } from '../../executions/secure.ts'
import { Submitter } from '../../executions/submit.ts'
import { Waiters } from '../../executions/wait.ts'
import { buildApp } from '../../http/app.ts'
import { Authenticator } from '../../identity/authenticate.ts'
import { scheduleOperations } from '../../schedules/operations.ts'
import { readConfig } from '../config.ts'
import { limitHeapGrowth } from './limit-heap.ts'
import { type Part, startParts, stopParts } from './part.ts'
import { consoleApi } from './parts/console.ts'
import { conversationsApi } from './parts/conversations.ts'
import { eventsApi } from './parts/events.ts'
import { exportsApi } from './parts/exports.ts'
import { mcpApi } from './parts/mcp.ts'
import { memoryApi } from './parts/memory.ts'
import { outboxApi } from './parts/outbox.ts'
import { projectsApi } from './parts/projects.ts'
import { storageApi } from './parts/storage.ts'
import { tasksApi } from './parts/tasks.ts'
import { telemetryApi } from './parts/telemetry.ts'
import { listen, runService, type Service } from './service.ts'

/** How long a waiting request may still get its outcome after SIGTERM. Then it gets 202. */
const lastWaitMs = 1000

export function serveApi(): Promise<void> {
  limitHeapGrowth()
  const config = readConfig()
  return runService('api', config, config.ACTA_POOL_SIZE, runApi)
}

interface Api {
  app: FastifyInstance
  catalog: Catalog
  waiters: Waiters
  readPool: Database
  parts: Part[]
}

/** Starts nothing and connects to nothing, so the client's types can be generated without a database. */
export async function assembleApi(service: Service): Promise<Api> {
  const { config, database, listener, faults } = service
  const catalog = new Catalog(database, listener, faults)
  const waiters = new Waiters(database, listener, faults)
  const readPool = openDatabase({ url: config.DATABASE_URL, poolSize: config.ACTA_POOL_SIZE })
  const reads = new SharedPool(readPool, config.ACTA_POOL_SIZE)
  const engine = {
    database,
    reads,
    catalog,
    waiters,
    overload: new OverloadGuard(database, faults, config.ACTA_QUEUE_SECONDS),
    submitter: new Submitter(database),
    securer: new Securer(database),
  }
  const parts = await Promise.all(
    [
      consoleApi,
      outboxApi,
      eventsApi,
      exportsApi,
      storageApi,
      tasksApi,
      memoryApi,
      projectsApi,
      conversationsApi,
      telemetryApi,
    ].map((part) => part(service, engine)),
  )
  const operations = [
    ...actionOperations(catalog),
    ...versionOperations(database),
    ...executionOperations(engine),
    ...scheduleOperations(database, catalog),
    ...parts.flatMap((part) => part.operations ?? []),
  ]
  const authenticator = new Authenticator(database)
  const audits = auditTrail(database, faults)
  const mcp = mcpApi(service, engine, operations, authenticator, audits)
  const app = await buildApp({
    operations: [...operations, ...(mcp.operations ?? [])],
    extensions: [...parts, mcp].flatMap((part) => part.extend ?? []),
    catalog,
    authenticator,
    auditor: audits.auditor,
    faults,
    readiness: async () => ({
      database: await database.asEngine(sql`select`, { timeoutMs: 1000 }).then(
        () => true,
        () => false,
      ),
      listener: listener.healthy,
    }),
  })
  return { app, catalog, waiters, readPool, parts }
}

export async function runApi(service: Service, onReady?: (url: string) => void): Promise<void> {
  const { config, listener, log, stopRequested } = service
  const { app, catalog, waiters, readPool, parts } = await assembleApi(service)
  await Promise.all([listener.start(), catalog.start(), startParts(parts)])
  waiters.start()
  const url = await listen(app, config.HOST, config.PORT, 'PORT')
  log.info({ url }, 'api ready')
  onReady?.(url)

  await stopRequested
  const closed = app.close()
  const closedOrAfter = (ms: number): Promise<unknown> => Promise.race([closed, sleep(ms, undefined, { ref: false })])
  await closedOrAfter(lastWaitMs)
  await Promise.all([waiters.stop(), stopParts(parts)])
  await closedOrAfter(Math.max(config.ACTA_SHUTDOWN_SECONDS * 1000, lastWaitMs))
  app.server.closeAllConnections()
  await Promise.all([closed, catalog.stop(), readPool.close()])
}
