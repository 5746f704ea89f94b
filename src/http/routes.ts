import type { FastifyInstance, FastifyRequest, onRequestHookHandler } from 'fastify'
import { invoker } from '../actions/invoke.ts'
import { ActaError, invalidInput } from '../base/errors.ts'
import { isRecord } from '../base/json.ts'
import type { Authenticator } from '../identity/authenticate.ts'
import type { Caller } from '../identity/caller.ts'
import type { Auditor, Download, HttpBinding, Operation } from '../identity/operation.ts'
import { send, sendDownload } from './answer.ts'

declare module 'fastify' {
  interface FastifyRequest {
    caller: Caller
  }
  interface FastifyContextConfig {
    operation?: Operation
  }
}

/** Runs before the body is read, so a request without a key costs next to nothing. */
export function requireKey(authenticator: Authenticator): onRequestHookHandler {
  return (request, _reply, done) => {
    const key = /^bearer +(\S{1,200})$/i.exec(request.headers.authorization ?? '')?.[1]
    if (!key) return done(new ActaError('unauthorized', 'Send a key in the header Authorization: Bearer <key>.'))
    const admit = (caller: Caller): void => {
      const { socket } = request.raw
      request.caller = { ...caller, hasLeft: () => socket.writable === false }
      done()
    }
    const known = authenticator.recall(key)
    if (known) admit(known)
    else authenticator.authenticate(key).then(admit, done)
  }
}

export function addRoute(
  app: FastifyInstance,
  operation: Operation,
  onRequest: onRequestHookHandler,
  auditor: Auditor,
): void {
  const { http } = operation
  const invoke = invoker(operation, auditor)
  const readInput = inputReader(http)
  app.route({
    method: http.method,
    url: http.path,
    config: { operation },
    // HEAD would open the stream, and read it for nobody.
    exposeHeadRoute: !http.download,
    onRequest,
    handler(request, reply): void {
      const input = readInput(request)
      invoke(input, request.caller, http.upload && request.raw)
        .then((body) => {
          if (http.download) sendDownload(reply, http.download, body as Download)
          else send(reply, http.answer?.(body, input) ?? { status: 200, body })
        })
        .catch((error: unknown) => reply.send(error))
    },
  })
}

function inputReader(http: HttpBinding): (request: FastifyRequest) => Record<string, unknown> {
  const headers = Object.entries(http.headers ?? {})
  return (request) => {
    const input: Record<string, unknown> = { ...(request.query as object) }
    const body = request.body === undefined ? {} : request.body
    if (http.body === '*') {
      if (!isRecord(body)) {
        throw invalidInput([{ path: '', message: 'The body must be a JSON object.' }])
      }
      Object.assign(input, body)
    } else if (http.body) input[http.body] = body
    for (const [field, header] of headers) {
      if (request.headers[header] !== undefined) input[field] = request.headers[header]
    }
    return Object.assign(input, request.params)
  }
}
