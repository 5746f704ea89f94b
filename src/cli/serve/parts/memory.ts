import type { Engine } from '../../../executions/execute.ts'
import { memoryOperations } from '../../../memory/operations.ts'
import { MemoryReads } from '../../../memory/reads.ts'
import { searchOperations } from '../../../memory/search/operations.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function memoryApi({ database, faults }: Service, engine: Engine): Promise<Part> {
  const reads = new MemoryReads(database, faults)
  const search = searchOperations({ pool: engine.reads, reads })
  return { operations: [...memoryOperations(database, reads), ...search], stop: () => reads.flush() }
}
