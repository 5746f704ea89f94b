import type { paths } from './api.ts'
import { NotSucceededError, OutcomeUnknownError } from './errors.ts'
import { type ClientOptions, createHttp, type Http, leavesDoubt, unwrap, writeBody } from './http.ts'
import { newIdempotencyKey } from './retry.ts'
import type { Action, ActionName, Execution, InputOf, Outcome, OutputOf, Preview, Validation } from './types.ts'

export interface WaitOptions {
  /** Seconds, which may be more than 60. By default there is no limit. With 0, the answer comes at once. */
  wait?: number
  /** Waits for a person's decision too. By default `awaiting_approval` ends the wait. */
  throughApproval?: boolean
  /** Ends the wait. It does not cancel the execution. */
  signal?: AbortSignal
}

export interface CheckOptions {
  expectedVersion?: number
  signal?: AbortSignal
}

export interface ExecuteOptions extends WaitOptions, CheckOptions {
  /** By default a random one, which covers this call's own retries. */
  idempotencyKey?: string
  priority?: number
  runAt?: string
  headers?: Record<string, string>
}

type Call<Paths, Name extends string, Options> = [action: Name, input: InputOf<Paths, Name>, options?: Options]

export interface ActaClient<Paths extends object = paths> {
  /** Every operation of the API, as openapi-fetch offers it. */
  http: Http<Paths>
  actions(): Promise<Action[]>
  /** The execution, whatever its status. Throws a `RefusedError` or an `OutcomeUnknownError`. */
  execute<Name extends ActionName<Paths>>(
    ...call: Call<Paths, Name, ExecuteOptions>
  ): Promise<Outcome<OutputOf<Paths, Name>>>
  /** Like `execute`, but gives the output, and throws a `NotSucceededError` for anything but a success. */
  run<Name extends ActionName<Paths>>(...call: Call<Paths, Name, ExecuteOptions>): Promise<OutputOf<Paths, Name>>
  validate<Name extends ActionName<Paths>>(...call: Call<Paths, Name, CheckOptions>): Promise<Validation>
  preview<Name extends ActionName<Paths>>(...call: Call<Paths, Name, CheckOptions>): Promise<Preview>
  wait(executionId: string, options?: WaitOptions): Promise<Execution>
}

/** Within the idle timeout of common proxies. */
const longestPollSeconds = 25

export function createClient<Paths extends object = paths>(options: ClientOptions): ActaClient<Paths> {
  const http = createHttp<paths>(options)

  async function read(id: string, wait: number, signal?: AbortSignal): Promise<Execution> {
    return unwrap(await http.GET('/executions/{id}', { params: { path: { id }, query: { wait } }, signal }))
  }

  async function follow(first: Execution, deadline: number, waiting: WaitOptions): Promise<Execution> {
    const open = ['pending', 'running', ...(waiting.throughApproval ? ['awaiting_approval'] : [])]
    let execution = first
    // Polls start short, because one that begins just after a request for approval lasts its whole time.
    for (let poll = 1; open.includes(execution.status) && secondsUntil(deadline) > 0; poll *= 2) {
      const seconds = Math.min(poll, longestPollSeconds, secondsUntil(deadline))
      execution = { ...execution, ...(await read(execution.execution_id, seconds, waiting.signal)) }
    }
    return execution
  }

  async function execute(name: string, input: unknown, given: ExecuteOptions = {}): Promise<Execution> {
    const deadline = deadlineOf(given)
    // Whatever can fail before anything is sent does so here, where it leaves no doubt.
    const headers = new Headers(given.headers)
    const key = given.idempotencyKey ?? headers.get('idempotency-key') ?? newIdempotencyKey()
    headers.set('idempotency-key', key)
    const body = writeBody(input ?? {})
    given.signal?.throwIfAborted()

    const unknown = (cause: unknown, executionId?: string): never => {
      throw new OutcomeUnknownError(key, executionId, cause)
    }
    const query = {
      wait: Math.min(1, given.wait ?? 1) || undefined,
      expected_version: given.expectedVersion,
      priority: given.priority,
      run_at: given.runAt,
    }
    const request = { params: { path: { name }, query }, body: {}, bodySerializer: () => body, headers }
    const result = await http.POST('/actions/{name}/execute', { ...request, signal: given.signal }).catch(unknown)
    const failed = result.response.status === 409 && (result.error?.execution as Execution | undefined)
    let accepted: Execution
    try {
      accepted = failed || unwrap(result)
    } catch (error) {
      if (leavesDoubt(result.response)) unknown(error)
      throw error
    }
    return follow(accepted, deadline, given).catch((error: unknown) => unknown(error, accepted.execution_id))
  }

  const checking = (name: string, input: unknown, { expectedVersion, signal }: CheckOptions = {}) => ({
    params: { path: { name }, query: { expected_version: expectedVersion } },
    body: (input ?? {}) as Record<string, never>,
    signal,
  })

  const client: ActaClient = {
    http,
    execute,
    actions: async () => unwrap(await http.GET('/actions')).items,
    validate: async (...call) => unwrap(await http.POST('/actions/{name}/validate', checking(...call))),
    preview: async (...call) => unwrap(await http.POST('/actions/{name}/preview', checking(...call))),
    async run(...call) {
      const execution = await execute(...call)
      if (execution.status !== 'success') throw new NotSucceededError(execution)
      return execution.output
    },
    async wait(id, waiting = {}) {
      const deadline = deadlineOf(waiting)
      return follow(await read(id, 0, waiting.signal), deadline, waiting)
    },
  }
  return client as unknown as ActaClient<Paths>
}

function deadlineOf({ wait = Number.POSITIVE_INFINITY }: WaitOptions): number {
  if (!(wait >= 0)) throw new RangeError('wait must be 0 or more seconds.')
  return performance.now() + wait * 1000
}

const secondsUntil = (deadline: number): number => Math.max(0, Math.round(deadline - performance.now()) / 1000)
