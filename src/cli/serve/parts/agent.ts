import { embeddingEndpoint } from '../../settings/embeddings.ts'
import { chatModels } from '../../settings/models.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function agentWorker(service: Service): Promise<Part> {
  const { config, faults } = service
  const models = await chatModels(config)
  if (!models) return {}
  const [{ assembleLoop }, { toRefusal }] = await Promise.all([
    import('../../../agent/assemble.ts'),
    import('../../../http/answer.ts'),
  ])
  return assembleLoop({
    ...service,
    url: config.DATABASE_URL,
    models,
    embeddings: embeddingEndpoint(config),
    toRefusal: (error) => toRefusal(error, faults),
  })
}
