import type { Engine } from '../../../executions/execute.ts'
import { exportOperations } from '../../../record/export/operations.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function exportsApi({ faults, stopRequested }: Service, { reads }: Engine): Promise<Part> {
  return { operations: exportOperations(reads, faults, stopRequested) }
}
