import { maxHeaderSize } from 'node:http'
import type { Socket } from 'node:net'
import { type ProblemCode, problemStatus } from '../base/errors.ts'
import { problem } from '../base/problem.ts'

export const requestSeconds = 60

const refusals: Record<string, [ProblemCode, string]> = {
  ERR_HTTP_REQUEST_TIMEOUT: [
    'request_timeout',
    `The request did not arrive within ${requestSeconds} seconds. An upload may take longer, at 1 MiB a minute or more.`,
  ],
  HPE_HEADER_OVERFLOW: ['headers_too_large', `The URL and headers are over the limit of ${maxHeaderSize / 1024} KiB.`],
}

/** Answers what Node refuses beneath any route, where there is only a socket to write to. */
export function refuseBrokenRequest(error: NodeJS.ErrnoException, socket: Socket): void {
  if (socket.writable && error.code !== 'ECONNRESET') {
    const [code, detail] = refusals[error.code ?? ''] ?? ['bad_request', 'The request is not valid HTTP.']
    const answer = problem(problemStatus[code], code, detail)
    const body = JSON.stringify(answer)
    const head = [
      `HTTP/1.1 ${answer.status} ${answer.title}`,
      'Content-Type: application/problem+json; charset=utf-8',
      `Content-Length: ${Buffer.byteLength(body)}`,
      'Connection: close',
    ]
    socket.write(`${head.join('\r\n')}\r\n\r\n${body}`)
  }
  socket.destroy()
}
