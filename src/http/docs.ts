import swagger from '@fastify/swagger'
import swaggerUi from '@fastify/swagger-ui'
import type { FastifyInstance, onRequestHookHandler } from 'fastify'
import type { Catalog } from '../actions/catalog.ts'
import { manifest } from '../base/package-root.ts'
import type { Operation } from '../identity/operation.ts'
import { send } from './answer.ts'
import { type OpenApiDocument, withActionPaths } from './openapi.ts'
import { namedSchemas } from './route-schema.ts'

/** Runs in the browser. The page starts with the public document, and fetches the key's own once one is entered. */
const loadActionsOnAuthorize = `
  addEventListener('load', () => {
    let shown
    setInterval(async () => {
      const key = window.ui?.authSelectors.authorized().getIn(['key', 'value'])
      if (key === shown) return
      shown = key
      const response = await fetch(key ? '/openapi.json' : '/docs/json', { headers: key ? { authorization: 'Bearer ' + key } : {} })
      if (response.ok) window.ui.specActions.updateSpec(await response.text())
    }, 200)
  })`

/** Must come before the routes that it describes. */
export async function addDocs(
  app: FastifyInstance,
  operations: Operation[],
  catalog: Catalog,
  onRequest: onRequestHookHandler,
): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: {
        title: 'Acta',
        version: manifest.version,
        description: `${manifest.description} Authorize with a key to see the actions that it may call.`,
      },
      servers: [{ url: '/' }],
      components: {
        securitySchemes: { key: { type: 'http', scheme: 'bearer' } },
        schemas: namedSchemas(operations) as Record<string, object>,
      },
      security: [{ key: [] }],
    },
  })
  await app.register(swaggerUi, {
    routePrefix: '/docs',
    staticCSP: true,
    uiConfig: { layout: 'BaseLayout', validatorUrl: null },
    theme: { title: 'Acta API', js: [{ filename: 'load-actions.js', content: loadActionsOnAuthorize }] },
  })
  app.get('/openapi.json', { onRequest, schema: { hide: true } }, (request, reply) => {
    const body = withActionPaths(app.swagger() as object as OpenApiDocument, catalog.callableBy(request.caller))
    send(reply, { status: 200, body })
  })
}
