import { type EmbeddingEndpoint, type EmbeddingModel, EndpointFault } from '../../models/embedding-endpoint.ts'
import type { Embedded, MemoryText } from './store-vectors.ts'
import { requestFor, sizeFault, type TenantModel } from './tenant-model.ts'
import { maxDimensions, usableVector } from './vector.ts'

export const batchSize = 32
export const probeText = 'A test.'
const timeoutMs = 120_000

export interface BatchResult {
  embedded: Embedded[]
  refused: { id: string; error: string }[]
}

async function ask(
  endpoint: EmbeddingEndpoint,
  model: EmbeddingModel,
  texts: string[],
  stop?: AbortSignal,
): Promise<unknown[][]> {
  const request = new AbortController()
  const abort = (): void => request.abort()
  const timer = setTimeout(abort, timeoutMs)
  if (stop?.aborted) abort()
  stop?.addEventListener('abort', abort)
  try {
    return await endpoint.embed(model, texts, request.signal)
  } finally {
    clearTimeout(timer)
    stop?.removeEventListener('abort', abort)
  }
}

/** The size of a model's vectors. Throws if it does not work at all. */
export async function probe(endpoint: EmbeddingEndpoint, model: EmbeddingModel, stop?: AbortSignal): Promise<number> {
  const vector = usableVector((await ask(endpoint, model, [probeText], stop))[0])
  if (!vector) throw new EndpointFault(`did not give 1 to ${maxDimensions} finite numbers that are not all zero`)
  return vector.length
}

/** Halves a refused batch until the texts to blame stand alone. Throws when the fault is the endpoint's own. */
export async function embedBatch(
  endpoint: EmbeddingEndpoint,
  model: TenantModel,
  batch: MemoryText[],
  stop?: AbortSignal,
): Promise<BatchResult> {
  const request = requestFor(model) ?? endpoint.defaultModel
  const result: BatchResult = { embedded: [], refused: [] }
  async function embedPart(part: MemoryText[]): Promise<void> {
    try {
      const texts = part.map(({ content }) => content)
      const vectors = await ask(endpoint, request, texts, stop)
      for (const [index, { id, content }] of part.entries()) {
        const embedding = usableVector(vectors[index])
        const error = embedding ? sizeFault(model, embedding.length) : 'The embedding endpoint gave an unusable vector.'
        if (error) result.refused.push({ id, error })
        else result.embedded.push({ id, content, embedding: embedding as number[] })
      }
    } catch (error) {
      if (!(error instanceof EndpointFault && error.blamesText)) throw error
      if (part === batch) await probe(endpoint, request, stop)
      if (part.length === 1) {
        result.refused.push(...part.map(({ id }) => ({ id, error: error.message })))
        return
      }
      await embedPart(part.slice(0, part.length >> 1))
      await embedPart(part.slice(part.length >> 1))
    }
  }
  await embedPart(batch)
  return result
}
