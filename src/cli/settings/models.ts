import { z } from 'zod'
import type { ChatModels } from '../../models/chat.ts'
import { wholeNumber } from './whole-number.ts'

const baseUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http or https address.' })
  .refine((url) => !/^[^/]*\/\/[^/]*@|[?#]/.test(url), 'must hold no user, password or query.')
  .optional()

const apiKey = z
  .string()
  .trim()
  .regex(/^[ -~]*$/, 'must be printable ASCII.')
  .optional()

export const modelSettings = {
  ACTA_OPENAI_BASE_URL: baseUrl,
  ACTA_OPENAI_API_KEY: apiKey,
  ACTA_ANTHROPIC_BASE_URL: baseUrl,
  ACTA_ANTHROPIC_API_KEY: apiKey,
  ACTA_MODEL_TIMEOUT_SECONDS: wholeNumber(1, 3600).optional(),
}

/** Undefined, with no model code loaded, unless a provider has a key or a base URL. */
export async function chatModels(config: z.infer<z.ZodObject<typeof modelSettings>>): Promise<ChatModels | undefined> {
  const openai = { url: config.ACTA_OPENAI_BASE_URL, key: config.ACTA_OPENAI_API_KEY }
  const anthropic = { url: config.ACTA_ANTHROPIC_BASE_URL, key: config.ACTA_ANTHROPIC_API_KEY }
  if (![openai, anthropic].some(({ url, key }) => url || key)) return undefined
  const { connectModels } = await import('../../models/providers.ts')
  const seconds = config.ACTA_MODEL_TIMEOUT_SECONDS
  return connectModels({ openai, anthropic, timeoutMs: seconds && seconds * 1000 })
}
