import type { Engine } from '../../../executions/execute.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function exportsApi(_service: Service, _engine: Engine): Promise<Part> {
  return {}
}
