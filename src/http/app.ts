import { type FastifyInstance, fastify } from 'fastify'
import type { Catalog } from '../actions/catalog.ts'
import { ActaError } from '../base/errors.ts'
import type { FaultLog } from '../base/log.ts'
import { readJson } from '../base/read-json.ts'
import type { Authenticator } from '../identity/authenticate.ts'
import type { Auditor, Operation } from '../identity/operation.ts'
import { sendError } from './answer.ts'
import { refuseBrokenRequest, requestSeconds } from './broken-requests.ts'
import { addDocs } from './docs.ts'
import { addHealthRoutes, type Readiness } from './health.ts'
import { addRoute, requireKey } from './routes.ts'
import { allowSlowUploads } from './slow-uploads.ts'

export interface AppOptions {
  operations: Operation[]
  extensions: ((app: FastifyInstance) => void)[]
  catalog: Catalog
  authenticator: Authenticator
  auditor: Auditor
  faults: FaultLog
  readiness(): Promise<Readiness>
}

/** Builds the API without listening. Requests are not logged: `action_executions` is the record. */
export async function buildApp({
  operations,
  extensions,
  catalog,
  authenticator,
  auditor,
  faults,
  readiness,
}: AppOptions): Promise<FastifyInstance> {
  const app = fastify({
    bodyLimit: 4 * 1024 * 1024,
    requestTimeout: requestSeconds * 1000,
    clientErrorHandler: refuseBrokenRequest,
    // A request that has reached a closing server is answered, and its connection is then closed.
    return503OnClosing: false,
    routerOptions: { maxParamLength: 4096 },
    frameworkErrors: (error, _request, reply) => sendError(reply, error, faults),
  })
  app.decorateRequest('caller')
  app.setValidatorCompiler(() => () => true)
  app.setSerializerCompiler(() => JSON.stringify)
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body: Buffer, done) => {
    let value: unknown
    try {
      value = body.length === 0 ? undefined : readJson(body)
    } catch (error) {
      return done(error as Error)
    }
    done(null, value)
  })
  app.setErrorHandler((error, _request, reply) => sendError(reply, error, faults))
  app.setNotFoundHandler(({ method, url }, reply) => {
    sendError(reply, new ActaError('not_found', `There is no ${method} ${url.split('?')[0]}. See /docs.`), faults)
  })

  for (const extend of extensions) extend(app)

  const onRequest = requireKey(authenticator)
  await addDocs(app, operations, catalog, onRequest)
  addHealthRoutes(app, readiness)
  for (const operation of operations.filter(({ http }) => !http.upload)) addRoute(app, operation, onRequest, auditor)
  await app.register(async (uploads) => {
    allowSlowUploads(uploads)
    uploads.removeAllContentTypeParsers()
    uploads.addContentTypeParser('*', (_request, _body, done) => done(null))
    for (const operation of operations.filter(({ http }) => http.upload))
      addRoute(uploads, operation, onRequest, auditor)
  })
  return app
}
