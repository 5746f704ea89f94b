import { parseJson, stringifyJson } from '../base/json.ts'
import type { Execution } from '../executions/execution.ts'

type RequestHeaders = Record<string, string>

export interface Answer<Body = unknown> {
  status: number
  headers: Headers
  body: Body
}

export interface Validation {
  valid: boolean
  preconditions: { name: string; passed: boolean | null; message: string | null }[]
}

export interface TestClient {
  /** Resolves when the execution has finished, also by failing, or awaits approval. A refused call throws. */
  execute(action: string, input?: object, headers?: RequestHeaders): Promise<Execution>
  validate(action: string, input?: object): Promise<Validation>
  /** Any call of the HTTP API. No status makes it throw. */
  request<Body = unknown>(method: string, path: string, body?: unknown, headers?: RequestHeaders): Promise<Answer<Body>>
}

interface Problem {
  code: string
  detail: string
  errors?: { path: string; message: string }[]
  execution?: Execution
}

/** The API did not accept a call. */
export class RefusedError extends Error {
  readonly status: number
  readonly code: string
  readonly errors: Problem['errors']

  constructor(status: number, { code, detail, errors }: Problem) {
    super(
      [`${status} ${code}: ${detail}`, ...(errors ?? []).map(({ path, message }) => `${path}: ${message}`)].join('\n'),
    )
    this.status = status
    this.code = code
    this.errors = errors
  }
}

export function createClient(url: string, key: string): TestClient {
  async function request<Body>(method: string, path: string, body?: unknown, extra = {}): Promise<Answer<Body>> {
    const sent = new Headers({ authorization: `Bearer ${key}` })
    if (body !== undefined) sent.set('content-type', 'application/json')
    for (const [name, value] of new Headers(extra)) sent.set(name, value)
    const response = await fetch(url + path, { method, headers: sent, body: stringifyJson(body) })
    const { status, headers } = response
    const text = await response.text()
    return {
      status,
      headers,
      body: (text && headers.get('content-type')?.includes('json') ? parseJson(text) : text) as Body,
    }
  }

  async function call<Body>(...given: Parameters<typeof request>): Promise<Body> {
    const { status, body } = await request<Problem>(...given)
    if (status < 300) return body as Body
    if (body.execution) return body.execution as Body
    throw new RefusedError(status, body)
  }

  const pathOf = (action: string): string => `/actions/${encodeURIComponent(action)}`
  return {
    request,
    validate: (action, input = {}) => call('POST', `${pathOf(action)}/validate`, input),
    async execute(action, input = {}, headers = {}) {
      // Short waits, because one that awaits approval would use up a long one.
      let execution = await call<Execution>('POST', `${pathOf(action)}/execute?wait=1`, input, headers)
      while (execution.status === 'pending' || execution.status === 'running') {
        execution = { ...execution, ...(await call<Execution>('GET', `/executions/${execution.execution_id}?wait=1`)) }
      }
      return execution
    },
  }
}
