import type { Engine } from '../../../executions/execute.ts'
import { memoryOperations } from '../../../memory/operations.ts'
import { MemoryReads } from '../../../memory/reads.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function memoryApi({ database, faults }: Service, _engine: Engine): Promise<Part> {
  const reads = new MemoryReads(database, faults)
  return { operations: memoryOperations(database, reads), stop: () => reads.flush() }
}
