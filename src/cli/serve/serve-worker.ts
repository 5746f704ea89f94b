import type { FastifyInstance } from 'fastify'
import { connectionsBesideSlots, Worker } from '../../worker/worker.ts'
import { readConfig } from '../config.ts'
import { listen, runService, type Service } from './service.ts'

export function serveWorker(): Promise<void> {
  const config = readConfig()
  return runService('worker', config, config.ACTA_WORKER_SLOTS + connectionsBesideSlots, serve)
}

async function serve(service: Service): Promise<void> {
  const { config, listener, log, stopRequested } = service
  const worker = new Worker({ ...service, groupSize: config.ACTA_GROUP_SIZE, slots: config.ACTA_WORKER_SLOTS })
  const health = await serveHealth(service, worker)
  // Work starts at once, since behind a pooler the listener takes seconds to find that it cannot listen.
  await Promise.all([listener.start(), worker.start()])
  log.info({ url: health?.url }, 'worker ready')

  await stopRequested
  await worker.stop(config.ACTA_SHUTDOWN_SECONDS * 1000)
  await health?.app.close()
}

async function serveHealth(
  { config, listener }: Service,
  worker: Worker,
): Promise<{ app: FastifyInstance; url: string } | undefined> {
  if (config.ACTA_WORKER_HEALTH_PORT === undefined) return undefined
  const [{ fastify }, { addHealthRoutes }] = await Promise.all([import('fastify'), import('../../http/health.ts')])
  const app = fastify()
  addHealthRoutes(app, async () => ({ database: worker.healthy, listener: listener.healthy }))
  return { app, url: await listen(app, config.HOST, config.ACTA_WORKER_HEALTH_PORT, 'ACTA_WORKER_HEALTH_PORT') }
}
