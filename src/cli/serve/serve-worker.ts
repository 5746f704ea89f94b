import type { FastifyInstance } from 'fastify'
import { Scheduler } from '../../schedules/scheduler.ts'
import { connectionsBesideSlots, Worker } from '../../worker/worker.ts'
import { type Config, readConfig } from '../config.ts'
import { listen, runService, type Service } from './service.ts'

/** One each for the scheduler and the metrics. */
const connectionsBesideWorker = 2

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
  const scheduler = new Scheduler(database, listener, faults)
  const health = await serveHealth(service, worker)
  // Work starts at once, since behind a pooler the listener takes seconds to find that it cannot listen.
  await Promise.all([listener.start(), worker.start(), scheduler.start()])
  log.info({ url: health?.url }, 'worker ready')
  onReady?.()

  await stopRequested
  await Promise.all([scheduler.stop(), worker.stop(config.ACTA_SHUTDOWN_SECONDS * 1000)])
  await health?.app.close()
}

async function serveHealth(
  { config, database, listener, faults }: Service,
  worker: Worker,
): Promise<{ app: FastifyInstance; url: string } | undefined> {
  if (config.ACTA_WORKER_HEALTH_PORT === undefined) return undefined
  const [{ fastify }, { addHealthRoutes }, { addMetricsRoute }] = await Promise.all([
    import('fastify'),
    import('../../http/health.ts'),
    import('../../http/metrics.ts'),
  ])
  const app = fastify()
  addHealthRoutes(app, async () => ({ database: worker.healthy, listener: listener.healthy }))
  addMetricsRoute(app, database, faults)
  return { app, url: await listen(app, config.HOST, config.ACTA_WORKER_HEALTH_PORT, 'ACTA_WORKER_HEALTH_PORT') }
}
