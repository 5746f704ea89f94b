import { z } from 'zod'
import { UserError } from '../../base/user-error.ts'
import { maxDimensions } from '../../memory/embeddings/vector.ts'
import { EmbeddingEndpoint } from '../../models/embedding-endpoint.ts'
import { wholeNumber } from './whole-number.ts'

export const embeddingSettings = {
  ACTA_EMBEDDING_URL: z
    .url({ protocol: /^https?$/, error: 'must be an http or https address.' })
    .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'must hold no user or password. Set ACTA_EMBEDDING_KEY.')
    .optional(),
  ACTA_EMBEDDING_MODEL: z.string().optional(),
  ACTA_EMBEDDING_KEY: z.string().optional(),
  ACTA_EMBEDDING_DIMENSIONS: wholeNumber(1, maxDimensions).optional(),
}

export function embeddingEndpoint(
  config: z.infer<z.ZodObject<typeof embeddingSettings>>,
): EmbeddingEndpoint | undefined {
  const { ACTA_EMBEDDING_URL: url, ACTA_EMBEDDING_MODEL: model } = config
  if (!url && !model) return undefined
  if (!url || !model) throw new UserError('Set both ACTA_EMBEDDING_URL and ACTA_EMBEDDING_MODEL, or neither.')
  return new EmbeddingEndpoint({
    url,
    model,
    key: config.ACTA_EMBEDDING_KEY,
    dimensions: config.ACTA_EMBEDDING_DIMENSIONS,
  })
}
