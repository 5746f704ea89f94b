import { parseJson, stringifyJson } from '../../base/json.ts'
import { sendSafely } from '../../client/retry.ts'
import type { Execution } from '../../executions/execution.ts'
import { readRemote } from '../remote.ts'
import { CallFault, exitCodeOf, exitCodes } from './exit.ts'

type Query = Record<string, string | number | undefined>

interface Question {
  query?: Query
  /** Makes it a POST. */
  body?: object
  key?: string
  /** Whether a failed execution is an answer, and not a fault. */
  mayFail?: boolean
}

const mostAnswerMs = 120_000

function requestFor(path: string, query: Query, headers: Query, init: RequestInit): Request {
  const { url, key } = readRemote()
  const given = (values: Query): [string, string][] =>
    Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]))
  if (new URL(url).password || new URL(url).username)
    throw new CallFault({ code: 'bad_usage', detail: 'ACTA_URL cannot hold a user or password.' })
  return new Request(`${url}${path}?${new URLSearchParams(given(query))}`, {
    ...init,
    headers: given({ ...headers, authorization: `Bearer ${key}` }),
  })
}

function unreachable(request: Request, reason: unknown): CallFault {
  const cause = reason instanceof Error ? (reason.cause ?? reason) : reason
  const { message, code } = cause as NodeJS.ErrnoException
  const detail = `No Acta API answers at ${new URL(request.url).origin} (${message || code || cause}). Check ACTA_URL.`
  return new CallFault({ code: 'unreachable', detail })
}

function faultOf(request: Request, { headers, status }: Response, text: string | undefined): CallFault {
  const isProblem = text && headers.get('content-type')?.startsWith('application/problem+json')
  return isProblem ? new CallFault(parseJson(text) as CallFault['problem']) : unreachable(request, `HTTP ${status}`)
}

/** The API's answer. The client repeats what is safe to repeat. */
export async function ask<Answer>(path: string, { query = {}, body, key, mayFail }: Question = {}): Promise<Answer> {
  const headers = { 'idempotency-key': key, 'content-type': body && 'application/json' }
  const init = {
    method: body ? 'POST' : 'GET',
    body: body && stringifyJson(body),
    signal: AbortSignal.timeout(mostAnswerMs),
  }
  const request = requestFor(path, query, headers, init)
  const { response, text, afterDoubt } = await sendSafely(request, { retries: 3 }).catch((error: unknown) => {
    throw unreachable(request, error)
  })
  if (response.ok && text) return parseJson(text) as Answer
  const fault = faultOf(request, response, text)
  const { code, execution } = fault.problem as { code: string; execution?: Execution }
  if (mayFail && execution?.error?.code === code) return execution as Answer
  // The refusal of a repeat says nothing of the attempt before it.
  throw afterDoubt && key && response.status < 500 ? unreachable(request, `a lost answer, then ${code}`) : fault
}

/** A wait with an end also stops where a person must approve. It asks in short turns to notice that. */
export async function waitFor(execution: Execution, deadline: number): Promise<Execution> {
  let latest = execution
  while (exitCodeOf(latest) === exitCodes.unfinished && Date.now() < deadline) {
    const hasEnd = Number.isFinite(deadline)
    if (hasEnd && latest.status === 'awaiting_approval') break
    const wait = hasEnd ? Math.max(0, Math.min(1, (deadline - Date.now()) / 1000)) : 30
    latest = { ...latest, ...(await ask<Execution>(`/executions/${execution.execution_id}`, { query: { wait } })) }
  }
  return latest
}

export async function openStream(
  query: Query,
  lastId: string | undefined,
  signal: AbortSignal,
): Promise<AsyncIterable<string>> {
  const request = requestFor('/events/stream', query, { 'last-event-id': lastId }, { signal })
  const response = await fetch(request).catch((error: unknown) => {
    throw unreachable(request, error)
  })
  const isStream = response.ok && response.headers.get('content-type')?.startsWith('text/event-stream')
  if (!isStream || !response.body) throw faultOf(request, response, await response.text())
  return response.body.pipeThrough(new TextDecoderStream())
}
