import { embeddingEndpoint } from '../../settings/embeddings.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function embeddingsWorker(service: Service): Promise<Part> {
  const endpoint = embeddingEndpoint(service.config)
  if (!endpoint) return {}
  const { Embedder } = await import('../../../memory/embeddings/embedder.ts')
  return new Embedder(service, endpoint)
}
