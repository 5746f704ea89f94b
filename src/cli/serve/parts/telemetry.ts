import type { Engine } from '../../../executions/execute.ts'
import { addMetricsRoute } from '../../../http/metrics.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function telemetryApi(_service: Service, _engine: Engine): Promise<Part> {
  return {}
}

export async function telemetryWorker({ database, faults }: Service): Promise<Part> {
  return { extend: (app) => addMetricsRoute(app, database, faults) }
}
