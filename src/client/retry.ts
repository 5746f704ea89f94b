import { retryAfterMs } from './retry-after.ts'

export interface RetryOptions {
  /** How often a request that is safe to repeat is repeated. The default is 5. */
  retries?: number
  fetch?: (request: Request) => Promise<Response>
}

export interface Reply {
  response: Response
  /** The body, if it is JSON. The response's own is then used up, unless the request had `keepsBody`. */
  text?: string
  /** Whether an earlier attempt may have been accepted. */
  afterDoubt: boolean
}

const takesKey = /\/actions\/[^/]+\/execute$|\/executions$/
const changesNothing = /\/actions\/[^/]+\/(validate|preview)$/
const passingStatuses = [429, 502, 503, 504]
/** A longer Retry-After is left to the caller. */
const longestPauseMs = 60_000

/** `crypto.randomUUID` is missing from pages that are served over plain HTTP. */
export function newIdempotencyKey(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('')
}

/** Can be cloned after it was sent, which spares every call a copy of its stream. */
export class RepeatableRequest extends Request {
  constructor(...[input, init]: ConstructorParameters<typeof Request>) {
    super(input, init)
    Object.assign(this, { clone: () => new Request(this, { body: init?.body }) })
  }
}

/** Gives an idempotency key to a request that takes one, and repeats only what cannot repeat an effect. */
export async function sendSafely(
  request: Request,
  { retries = 5, fetch: send = fetch }: RetryOptions,
  keepsBody = (_: Response): boolean => false,
): Promise<Reply> {
  const posted = request.method === 'POST' ? new URL(request.url).pathname : ''
  const keyed = takesKey.test(posted)
  if (keyed && !request.headers.has('idempotency-key')) request.headers.set('idempotency-key', newIdempotencyKey())
  const repeatable = keyed || request.method === 'GET' || changesNothing.test(posted)
  const spare = repeatable && !(request instanceof RepeatableRequest) ? request.clone() : request
  let afterDoubt = false
  for (let attempt = 0; ; attempt++) {
    const isLast = !repeatable || attempt >= retries
    let pauseMs = Math.min(250 * 2 ** attempt, 8000) * (0.5 + Math.random() / 2)
    try {
      const response = await send(attempt === 0 ? request : spare.clone())
      // Read here, so that a connection that breaks within the body is retried too.
      const text = isJson(response) ? await (keepsBody(response) ? response.clone() : response).text() : undefined
      const askedMs = retryAfterMs(response.headers.get('retry-after'))
      if (isLast || !passingStatuses.includes(response.status) || askedMs > longestPauseMs) {
        return { response, text, afterDoubt }
      }
      if (!response.bodyUsed) await response.body?.cancel()
      pauseMs += askedMs
      afterDoubt ||= response.status !== 429
    } catch (error) {
      if (isLast || request.signal.aborted) throw error
      afterDoubt = true
    }
    await pause(pauseMs, request.signal)
  }
}

/** A blob may be of any type and size, and is never read here. */
function isJson({ headers }: Response): boolean {
  const type = headers.get('content-type') ?? ''
  return /^application\/(problem\+)?json\b/.test(type) && !headers.has('content-disposition')
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted()
    const end = (): void => {
      clearTimeout(timer)
      signal.removeEventListener('abort', end)
      if (signal.aborted) reject(signal.reason)
      else resolve()
    }
    const timer = setTimeout(end, ms)
    signal.addEventListener('abort', end)
  })
}
