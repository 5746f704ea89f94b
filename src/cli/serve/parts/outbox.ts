import type { Engine } from '../../../executions/execute.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function outboxApi(_service: Service, _engine: Engine): Promise<Part> {
  return {}
}

export async function outboxWorker(_service: Service): Promise<Part> {
  return {}
}
