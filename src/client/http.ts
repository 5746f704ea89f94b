import createFetchClient, { type Client } from 'openapi-fetch'
import { RefusedError } from './errors.ts'
import { parseJson, stringifyJson } from './json.ts'
import { RepeatableRequest, type Reply, type RetryOptions, sendSafely } from './retry.ts'
import type { Problem } from './types.ts'

export interface ClientOptions extends RetryOptions {
  url: string
  key: string
}

export type Http<Paths extends object> = Pick<Client<Paths>, 'GET' | 'POST' | 'PUT' | 'DELETE' | 'request'>

export interface Result<Data = unknown> {
  data?: Data
  error?: unknown
  response: Response
}

type Init = { parseAs?: string }
type Send = (method: string, path: string, init?: Init) => Promise<Result>

const replies = new WeakMap<Response, Reply>()

/** openapi-fetch, with safe retries and exact numbers. */
export function createHttp<Paths extends object>({ url, key, ...retrying }: ClientOptions): Http<Paths> {
  // Found only when a call is sent, a bad URL would read as an unknown outcome, and NaN would retry for ever.
  if (!/^https?:\/\/[^/]/i.test(url)) throw new TypeError('url must start with http:// or https://, and name a host.')
  const { retries = 0 } = retrying
  if (!(retries >= 0) || Math.floor(retries) !== retries) throw new RangeError('retries must be a whole number from 0.')
  const sender = (keepsBody: (response: Response) => boolean): Send =>
    createFetchClient({
      baseUrl: url,
      headers: { authorization: `Bearer ${key}` },
      bodySerializer: writeBody,
      Request: RepeatableRequest,
      async fetch(request) {
        const reply = await sendSafely(request, retrying, keepsBody)
        replies.set(reply.response, reply)
        return reply.response
      },
    }).request as Send
  const sendForJson = sender(({ ok }) => !ok)
  const sendForOther = sender(() => true)

  // openapi-fetch has no option for the parser, and JSON.parse rounds. Asked for a stream, it reads only errors.
  const request: Send = async (method, path, init) => {
    const wantsJson = (init?.parseAs ?? 'json') === 'json'
    const result = await (wantsJson
      ? sendForJson(method, path, { ...init, parseAs: 'stream' })
      : sendForOther(method, path, init))
    const { response } = result
    const text = replies.get(response)?.text
    if (!response.ok) return text ? { error: parseJson(text), response } : result
    if (!wantsJson) return result
    const json = text ?? (await response.text())
    return { data: json ? parseJson(json) : undefined, response }
  }
  const methods = ['GET', 'POST', 'PUT', 'DELETE'].map((method) => [method, request.bind(null, method)])
  return { request, ...Object.fromEntries(methods) }
}

export function writeBody(body: unknown): unknown {
  const isBytes = body instanceof Blob || body instanceof ArrayBuffer || ArrayBuffer.isView(body)
  if (isBytes || body instanceof ReadableStream) return body
  const text = stringifyJson(body)
  if (text.includes('null')) refuseNonFinite(body)
  return text
}

/** JSON would turn these into null. */
function refuseNonFinite(value: unknown): void {
  if (typeof value === 'number' && !Number.isFinite(value)) throw new RangeError(`JSON cannot hold ${value}.`)
  if (typeof value === 'object' && value) Object.values(value).forEach(refuseNonFinite)
}

/** The data of a call's result. Throws a `RefusedError` if there is none. */
export function unwrap<Data>({ data, error, response }: Result<Data>): Data {
  if (response.ok) return data as Data
  if (typeof (error as Problem | undefined)?.code === 'string') throw new RefusedError(error as Problem)
  const { status, statusText: title } = response
  const detail = 'The answer is not from an Acta API. Check the URL and any proxy.'
  throw new RefusedError({ type: 'about:blank', title, status, code: 'unexpected_answer', detail })
}

/** Whether a request that ended in an error may have been accepted all the same. */
export function leavesDoubt(response: Response): boolean {
  return response.status >= 500 || replies.get(response)?.afterDoubt === true
}
