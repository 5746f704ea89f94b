import { Courier } from '../../../outbox/courier.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function outboxApi({ database }: Service): Promise<Part> {
  const { outboxOperations } = await import('../../../outbox/operations.ts')
  return { operations: outboxOperations(database) }
}

export async function outboxWorker(service: Service): Promise<Part> {
  return new Courier({ ...service, graceMs: service.config.ACTA_SHUTDOWN_SECONDS * 1000 })
}
