import { createClient as createActaClient } from '../client/client.ts'
import type { Result } from '../client/http.ts'
import { parseJson } from '../client/json.ts'
import type { Execution } from '../executions/execution.ts'

export { RefusedError } from '../client/errors.ts'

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

export function createClient(url: string, key: string): TestClient {
  // A test wants to see a 429 or a 503, not to wait it out.
  const client = createActaClient({ url, key, retries: 0 })
  const send = client.http.request as (method: string, path: string, init: object) => Promise<Result>
  return {
    validate: (action, input) => client.validate(action, input),
    execute: async (action, input, headers) => (await client.execute(action, input, { headers })) as Execution,
    async request<Body>(method: string, path: string, body?: unknown, headers?: RequestHeaders): Promise<Answer<Body>> {
      const { data, error, response } = await send(method, path, { body, headers, parseAs: 'text' })
      const isJson = typeof data === 'string' && data && response.headers.get('content-type')?.includes('json')
      const answered = isJson ? parseJson(data) : (data ?? error ?? '')
      return { status: response.status, headers: response.headers, body: answered as Body }
    },
  }
}
