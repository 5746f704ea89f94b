import type { FastifyInstance } from 'fastify'
import { conversationSweeper } from '../../conversations/sweeper.ts'
import { feedKeeper } from '../../events/feed.ts'
import { Scheduler } from '../../schedules/scheduler.ts'
import { connectionsBesideSlots, Worker } from '../../worker/worker.ts'
import { type Config, readConfig } from '../config.ts'
import { type Part, startParts, stopParts } from './part.ts'
import { agentWorker } from './parts/agent.ts'
import { embeddingsWorker } from './parts/embeddings.ts'
import { eventsWorker } from './parts/events.ts'
import { compactionWorker, memoryWorker } from './parts/memory.ts'
import { outboxWorker } from './parts/outbox.ts'
import { storageWorker } from './parts/storage.ts'
import { telemetryWorker } from './parts/telemetry.ts'
import { listen, runService, type Service } from './service.ts'

/** Two for the outbox, and one each for the scheduler, the feed, subscriptions, retention, statistics and metrics. */
const connectionsBesideWorker = 8

export function serveWorker(): Promise<void> {
  const config = readConfig()
  return runService('worker', config, workerPoolSize(config), runWorker)
}

export function workerPoolSize(config: Config): number {
  return config.ACTA_WORKER_SLOTS + connectionsBesideSlots + connectionsBesideWorker
}

export async function runWorker(service: Service, onReady?: () => void): Promise<void> {
  const { config, database, listener, log, faults, stopRequested } = service
  const worker = new Worker({ ...service, groupSize: config.ACTA_GROUP_SIZE, slots: config.ACTA_WORKER_SLOTS })
  const parts: Part[] = [
    new Scheduler(database, listener, faults),
    feedKeeper(database, faults),
    conversationSweeper(database, faults),
    ...(await Promise.all(
      [outboxWorker, agentWorker, embeddingsWorker, eventsWorker, memoryWorker, compactionWorker, storageWorker].map(
        (part) => part(service),
      ),
    )),
  ]
  const telemetry = await telemetryWorker(service)
  const health = await serveHealth(service, worker, [...parts, telemetry])
  // Work starts at once, since behind a pooler the listener takes seconds to find that it cannot listen.
  await Promise.all([listener.start(), worker.start(), startParts([...parts, telemetry])])
  log.info({ url: health?.url }, 'worker ready')
  onReady?.()

  await stopRequested
  await Promise.all([stopParts(parts), worker.stop(config.ACTA_SHUTDOWN_SECONDS * 1000)])
  // Last, so that it has the spans of the work that has just ended.
  await Promise.all([stopParts([telemetry]), health?.app.close()])
}

async function serveHealth(
  { config, listener }: Service,
  worker: Worker,
  parts: Part[],
): Promise<{ app: FastifyInstance; url: string } | undefined> {
  if (config.ACTA_WORKER_HEALTH_PORT === undefined) return undefined
  const [{ fastify }, { addHealthRoutes }] = await Promise.all([import('fastify'), import('../../http/health.ts')])
  const app = fastify()
  for (const part of parts) part.extend?.(app)
  addHealthRoutes(app, async () => ({ database: worker.healthy, listener: listener.healthy }))
  return { app, url: await listen(app, config.HOST, config.ACTA_WORKER_HEALTH_PORT, 'ACTA_WORKER_HEALTH_PORT') }
}
