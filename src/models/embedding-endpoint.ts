import { z } from 'zod'
import { retryAfterMs } from '../client/retry-after.ts'

export interface EmbeddingModel {
  model: string
  /** Sent only when set, since models of one size refuse it. */
  dimensions?: number | undefined
}

export interface EmbeddingSettings extends EmbeddingModel {
  /** The address that `/embeddings` follows. */
  url: string
  key?: string | undefined
}

/** Its message never quotes the endpoint's answer, which can repeat a text or the key. */
export class EndpointFault extends Error {
  /** Whether one of the texts may be the cause, so that the others could succeed without it. */
  readonly blamesText: boolean
  readonly retryAfterMs: number

  constructor(what: string, blamesText = false, retryAfterMs = 0) {
    super(`The embedding endpoint ${what}.`)
    this.blamesText = blamesText
    this.retryAfterMs = retryAfterMs
  }
}

/** Some local servers answer 500 to a text that is too long. */
const textStatuses = [400, 413, 422, 500]
const quickMs = 1500
const restMs = 5000
const longestRetryAfterMs = 3_600_000

const answerSchema = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.unknown()) })),
})

/** An OpenAI-compatible `POST /embeddings`. */
export class EmbeddingEndpoint {
  /** For tenants that have no model yet. */
  readonly defaultModel: EmbeddingModel
  readonly #url: URL
  readonly #headers: Record<string, string>
  #restUntil = 0

  constructor({ url, key, model, dimensions }: EmbeddingSettings) {
    this.defaultModel = { model, dimensions }
    this.#url = new URL(url)
    this.#url.pathname = this.#url.pathname.replace(/(\/embeddings)?\/*$/, '/embeddings')
    this.#headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) }
  }

  /** One list for each text, in order, whose members the caller must check. Throws only `EndpointFault`. */
  async embed({ model, dimensions }: EmbeddingModel, input: string[], signal: AbortSignal): Promise<unknown[][]> {
    const body = JSON.stringify({ model, input, dimensions, encoding_format: 'float' })
    const request = { method: 'POST', headers: this.#headers, body, signal, redirect: 'manual' } as const
    const response = await fetch(this.#url, request).catch(() => {
      throw new EndpointFault(signal.aborted ? 'did not answer in time' : 'could not be reached')
    })
    const answer: unknown = await response.json().catch(() => undefined)
    if (!response.ok) {
      const waitMs = retryAfterMs(response.headers.get('retry-after'), longestRetryAfterMs)
      throw new EndpointFault(`answered ${response.status}`, !waitMs && textStatuses.includes(response.status), waitMs)
    }
    const items = answerSchema.safeParse(answer).data?.data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0))
    if (items?.length !== input.length) throw new EndpointFault('did not answer with one embedding for each text')
    return items.map(({ embedding }) => embedding)
  }

  /** For a request that is waiting. Gives up soon, and after an outage does not even try for a while. */
  async embedQuickly(model: EmbeddingModel, text: string): Promise<unknown[] | undefined> {
    if (performance.now() < this.#restUntil) return undefined
    try {
      return (await this.embed(model, [text], AbortSignal.timeout(quickMs)))[0]
    } catch (error) {
      const fault = error as EndpointFault
      if (!fault.blamesText) this.#restUntil = performance.now() + Math.max(restMs, fault.retryAfterMs)
      return undefined
    }
  }
}
