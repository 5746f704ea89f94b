import type { IncomingHttpHeaders } from 'node:http'
import { AISDKError } from 'ai'
import { retryAfterMs } from '../client/retry-after.ts'
import { ModelFailure } from './chat.ts'

const longestRetryAfterMs = 3_600_000
const noQuota =
  /insufficient_quota|billing_|credit.balance|(?:spend|usage)_limit_(?:reached|exceeded)|reached your specified [a-z ]*usage limits/i
const tooLong =
  /context_length_exceeded|string_above_max_length|prompt is too long|maximum context length|exceeds? (?:the )?(?:available )?context|request too large for/i

const hints: Record<number, string> = {
  401: 'Check the API key.',
  403: 'The API key may not use this model.',
  404: "Check the model's name and the base URL.",
}

/** Quotes only the error's code and parameter, since a provider's message can repeat the prompt or the key. */
export function refusal(status: number, headers: IncomingHttpHeaders, body: string): ModelFailure {
  const said = `The model's provider answered ${status}${errorNames(body)}.`
  // A rate limit that says when it ends is no used-up quota.
  if (status === 402 || (noQuota.test(body) && !headers['retry-after']))
    return new ModelFailure('permanent', `${said} Its quota is used up.`)
  if (status === 413 || tooLong.test(body)) return new ModelFailure('too_long', `${said} The context is too long.`)
  if (status >= 500 || [408, 409, 429].includes(status)) {
    const exactMs = Math.min(Math.ceil(Number(headers['retry-after-ms'])), longestRetryAfterMs)
    const waitMs = Math.max(exactMs || 0, retryAfterMs(headers['retry-after'], longestRetryAfterMs))
    return new ModelFailure('transient', said, waitMs)
  }
  const hint = status >= 300 && status < 400 ? 'Redirects are not followed.' : hints[status]
  return new ModelFailure('permanent', hint ? `${said} ${hint}` : said)
}

function errorNames(body: string): string {
  try {
    const { code, type, param } = (JSON.parse(body) as { error: Record<string, unknown> }).error
    const names = [code ?? type, param].filter(
      (name) => typeof name === 'string' && /^[a-z][a-z_.[\]\d]{0,60}$/.test(name),
    )
    return names.length ? ` (${names.join(', ')})` : ''
  } catch {
    return ''
  }
}

export function sortFailure(error: unknown): ModelFailure {
  if (error instanceof ModelFailure) return error
  // Gateways answer 200 with an error, or with nothing, when the model behind them is down.
  if (AISDKError.isInstance(error) && /APICall|InvalidResponseData|EmptyResponseBody/.test(error.name)) {
    return new ModelFailure('transient', "The provider's answer is not a model's reply. Check the base URL.")
  }
  return new ModelFailure('permanent', `The request to the model could not be made (${(error as Error).name}).`)
}
