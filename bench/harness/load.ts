import { connect } from 'node:net'
import { interrupted } from './wait-for.ts'

export interface Endpoint {
  url: string
  key?: string
  headers?: Record<string, string>
}

/** A request that differs from its load's in more than the body. */
export interface Variant {
  body: string
  path: string
  key: string | undefined
  expectedStatus: number
}

export interface Load {
  endpoint: Endpoint
  connections: number
  expectedStatus: number
  /** What each answer must contain. */
  expectedText?: string
  /** The next request's JSON, in ASCII, or undefined to finish. */
  nextBody(): string | Variant | undefined
}

/**
 * Keeps one POST in flight on each connection, and returns every latency in milliseconds. No request is abandoned,
 * so their number must equal the effects. It writes to bare sockets because it shares the servers' cores.
 */
export async function sendLoad(load: Load): Promise<number[]> {
  const latencies: number[] = []
  await Promise.all(Array.from({ length: load.connections }, () => runConnection(load, latencies)))
  interrupted.throwIfAborted()
  return latencies
}

function runConnection(
  { endpoint, expectedStatus, expectedText = '', nextBody }: Load,
  latencies: number[],
): Promise<void> {
  const url = new URL(endpoint.url)
  const headFor = (path: string, key = endpoint.key): string =>
    `POST ${path} HTTP/1.1\r\nhost: ${url.host}\r\ncontent-type: application/json\r\n` +
    Object.entries(endpoint.headers ?? {})
      .map(([name, value]) => `${name}: ${value}\r\n`)
      .join('') +
    (key ? `authorization: Bearer ${key}\r\n` : '')
  const usualHead = headFor(url.pathname + url.search)
  let status = expectedStatus
  const { promise, resolve, reject } = Promise.withResolvers<void>()
  const buffer = Buffer.allocUnsafe(16_384)
  let response = ''
  let sentAt = 0

  function send(): void {
    const next = interrupted.aborted ? undefined : nextBody()
    if (next === undefined) {
      resolve()
      socket.destroy()
      return
    }
    const [head, body] = typeof next === 'string' ? [usualHead, next] : [headFor(next.path, next.key), next.body]
    status = typeof next === 'string' ? expectedStatus : next.expectedStatus
    response = ''
    sentAt = performance.now()
    socket.write(`${head}content-length: ${body.length}\r\n\r\n${body}`, 'latin1')
  }

  function receive(bytes: number): boolean {
    response += buffer.toString('latin1', 0, bytes)
    const headEnd = response.indexOf('\r\n\r\n')
    if (headEnd < 0) return true
    const length = /\r\ncontent-length: (\d+)/i.exec(response)?.[1]
    if (length !== undefined && response.length < headEnd + 4 + Number(length)) return true
    if (length !== undefined && response.startsWith(`HTTP/1.1 ${status} `) && response.includes(expectedText)) {
      latencies.push(performance.now() - sentAt)
      send()
    } else {
      socket.destroy(
        new Error(`Expected ${status} ${expectedText} with a Content-Length from ${url}, but got:\n${response}`),
      )
    }
    return true
  }

  const socket = connect(
    { host: url.hostname, port: Number(url.port), noDelay: true, onread: { buffer, callback: receive } },
    send,
  )
  socket.setTimeout(30_000, () => socket.destroy(new Error(`${url} gave no answer in 30 s.`)))
  socket.on('error', reject)
  socket.on('close', () => reject(new Error(`${url} closed a connection.`)))
  return promise
}
