import type { Engine } from '../../../executions/execute.ts'
import { changeOperations } from '../../../memory/changes.ts'
import { compactionOperations } from '../../../memory/compaction/operations.ts'
import { GivenEmbeddings } from '../../../memory/embeddings/given.ts'
import { NearestMemories } from '../../../memory/embeddings/nearest.ts'
import { forgetter, forgettingOperations } from '../../../memory/forgetting.ts'
import { listOperations } from '../../../memory/lists.ts'
import { memoryOperations } from '../../../memory/operations.ts'
import { MemoryReads } from '../../../memory/reads.ts'
import { searchOperations } from '../../../memory/search/operations.ts'
import { embeddingEndpoint } from '../../settings/embeddings.ts'
import { chatModels } from '../../settings/models.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function memoryApi({ config, database, faults }: Service, engine: Engine): Promise<Part> {
  const reads = new MemoryReads(database, faults)
  const endpoint = embeddingEndpoint(config)
  const search = searchOperations({
    pool: engine.reads,
    reads,
    vectors: new NearestMemories(database, endpoint),
  })
  return {
    operations: [
      ...memoryOperations(database, reads, new GivenEmbeddings(database, endpoint)),
      ...listOperations(database),
      ...changeOperations(database, reads),
      ...forgettingOperations(database),
      ...compactionOperations(database),
      ...search,
    ],
    stop: () => reads.flush(),
  }
}

export async function memoryWorker({ database, faults }: Service): Promise<Part> {
  return forgetter(database, faults)
}

export async function compactionWorker(service: Service): Promise<Part> {
  const models = await chatModels(service.config)
  if (!models) return {}
  const { Compactor } = await import('../../../memory/compaction/compactor.ts')
  return new Compactor(service, models)
}
