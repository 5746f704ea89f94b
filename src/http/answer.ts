import type { FastifyError, FastifyReply } from 'fastify'
import { ActaError, problemStatus } from '../base/errors.ts'
import { stringifyJson } from '../base/json.ts'
import type { FaultLog } from '../base/log.ts'
import { problem } from '../base/problem.ts'
import { ConnectionFault, isUnavailable } from '../db/faults.ts'
import type { Download, HttpAnswer } from '../identity/operation.ts'

export function send(reply: FastifyReply, { status, body, location, etag }: HttpAnswer): void {
  if (location) reply.header('location', location)
  if (etag) reply.header('etag', etag)
  if (status === 401) reply.header('www-authenticate', 'Bearer')
  // A connection that stayed open would hold up the shutdown.
  if (!reply.server.server.listening) reply.header('connection', 'close')
  reply
    .code(status)
    .header(
      'content-type',
      status < 400 ? 'application/json; charset=utf-8' : 'application/problem+json; charset=utf-8',
    )
    .send(stringifyJson(body))
}

export function sendDownload(reply: FastifyReply, mediaType: string, { stream, headers }: Download): void {
  reply.headers({ 'content-type': mediaType, ...headers }).send(stream)
}

export function sendError(reply: FastifyReply, error: unknown, faults: FaultLog): void {
  const { code, message, details } = toRefusal(error, faults)
  const status = problemStatus[code]
  if (status === 429 || status === 503) reply.header('retry-after', details.retry_after ?? 1)
  // Fastify would close the connection, and a client that is still sending then sees a broken pipe and no answer.
  // Left open, Node discards the rest of the body.
  reply.removeHeader('connection')
  send(reply, { status, body: problem(status, code, message, details) })
}

export function toRefusal(error: unknown, faults: FaultLog): ActaError {
  if (error instanceof ActaError) return error
  if (isUnavailable(error)) {
    faults.report('The database is unavailable; answering 503', error)
    const doubt = error instanceof ConnectionFault && error.sent
    const advice = doubt ? 'The request may have been accepted: repeat it with the same idempotency key.' : 'Try again.'
    return new ActaError('unavailable', `The database is not answering. ${advice}`)
  }
  const { statusCode = 500, message } = error as FastifyError
  if (statusCode === 413) return new ActaError('body_too_large', 'The body is over the limit of 4 MiB.')
  if (statusCode === 415)
    return new ActaError('unsupported_media_type', 'Send the body as Content-Type: application/json.')
  if (statusCode < 500) return new ActaError('bad_request', message)
  faults.report('A request failed', error)
  return new ActaError('internal_error', "Something went wrong. The server's log has the cause.")
}
