import type { Engine } from '../../../executions/execute.ts'
import type { SpanWriter } from '../../../record/spans/span-writer.ts'
import { statsKeeper } from '../../../record/stats/keeper.ts'
import { type Part, startParts, stopParts } from '../part.ts'
import { listen, type Service } from '../service.ts'

export async function telemetryApi(service: Service, engine: Engine): Promise<Part> {
  const { database, faults } = service
  const { statsOperations } = await import('../../../record/stats/operations.ts')
  return {
    operations: statsOperations(database),
    ...joined([statsKeeper(database, faults), await apiMetrics(service, engine), await apiSpans(service)]),
  }
}

export async function telemetryWorker(service: Service): Promise<Part> {
  return joined([
    statsKeeper(service.database, service.faults),
    await workerMetrics(service),
    await workerSpans(service),
  ])
}

function joined(parts: Part[]): Part {
  return {
    extend(app) {
      for (const part of parts) part.extend?.(app)
    },
    start: () => startParts(parts),
    stop: () => stopParts(parts),
  }
}

async function apiMetrics({ config, log, faults }: Service, { waiters }: Engine): Promise<Part> {
  const port = config.ACTA_API_METRICS_PORT
  if (port === undefined) return {}
  const [{ fastify }, { Metrics }, { measureRequests }] = await Promise.all([
    import('fastify'),
    import('../../../http/metrics.ts'),
    import('../../../http/telemetry/request-metrics.ts'),
  ])
  const metrics = new Metrics()
  const waiting = metrics.gauge('acta_waiters', 'Executions that requests wait for, once for each request.')
  metrics.beforeScrape(async () => waiting.set(waiters.count))
  const server = fastify({ forceCloseConnections: true })
  metrics.serveOn(server, faults)
  return {
    extend: (app) => measureRequests(app, metrics),
    async start() {
      log.info({ url: await listen(server, config.HOST, port, 'ACTA_API_METRICS_PORT') }, 'metrics ready')
    },
    stop: () => server.close(),
  }
}

async function workerMetrics({ config, database, faults }: Service): Promise<Part> {
  if (config.ACTA_WORKER_HEALTH_PORT === undefined) return {}
  const { createWorkerMetrics } = await import('../../../http/telemetry/worker-metrics.ts')
  const metrics = createWorkerMetrics(database)
  return { extend: (app) => metrics.serveOn(app, faults) }
}

async function apiSpans(service: Service): Promise<Part> {
  const spans = await openSpans(service, 'acta-api')
  if (!spans) return {}
  const { traceRequests } = await import('../../../http/telemetry/request-spans.ts')
  return { extend: (app) => traceRequests(app, spans) }
}

async function workerSpans(service: Service): Promise<Part> {
  const spans = await openSpans(service, 'acta-worker')
  if (!spans) return {}
  const { followWork } = await import('../../../record/spans/follow-work.ts')
  return followWork(service.database, spans, service.faults)
}

/** There is no default endpoint: without one, nothing is sent, and no OpenTelemetry code is loaded. */
async function openSpans({ config, faults }: Service, serviceName: string): Promise<SpanWriter | undefined> {
  const base = config.OTEL_EXPORTER_OTLP_ENDPOINT
  const url = config.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? (base && `${base.replace(/\/$/, '')}/v1/traces`)
  const sampler = config.OTEL_TRACES_SAMPLER
  const isOff =
    config.OTEL_SDK_DISABLED?.toLowerCase() === 'true' ||
    config.OTEL_TRACES_EXPORTER === 'none' ||
    sampler.endsWith('always_off')
  if (!url || isOff) return undefined
  const { SpanWriter } = await import('../../../record/spans/span-writer.ts')
  const ratio = sampler.endsWith('always_on') ? 1 : config.OTEL_TRACES_SAMPLER_ARG
  return new SpanWriter({ url, serviceName, ratio, timeoutMs: config.OTEL_EXPORTER_OTLP_TIMEOUT }, faults)
}
