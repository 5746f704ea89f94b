import swagger from '@fastify/swagger'
import swaggerUi from '@fastify/swagger-ui'
import type { FastifyInstance, onRequestHookHandler } from 'fastify'
import type { Catalog } from '../actions/catalog.ts'
import { manifest } from '../base/package-root.ts'
import type { Operation } from '../identity/operation.ts'
import { send } from './answer.ts'
import { type OpenApiDocument, withActionPaths } from './openapi.ts'
import { namedSchemas, routeSchema } from './route-schema.ts'

interface SwaggerUi {
  authSelectors: { authorized(): { getIn(path: string[]): string | undefined } }
  specActions: { updateSpec(document: string): void }
}

/**
 * A Swagger UI plugin. The page starts with the public document, and fetches the key's own once one is entered.
 * Its source is sent to the browser, so it can use nothing else in this file.
 */
function showActionsOfKey({ getSystem }: { getSystem(): SwaggerUi }): object {
  const currentKey = (): string | undefined => getSystem().authSelectors.authorized().getIn(['key', 'value'])
  const thenReload = (change: (payload: unknown) => void) => async (payload: unknown) => {
    change(payload)
    const key = currentKey()
    const own = key ? await fetch('/openapi.json', { headers: { authorization: `Bearer ${key}` } }) : undefined
    const document = await (own?.ok ? own : await fetch('/docs/json')).text()
    if (key === currentKey()) getSystem().specActions.updateSpec(document)
  }
  return { statePlugins: { auth: { wrapActions: { authorize: thenReload, logout: thenReload } } } }
}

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
        license: { name: 'MIT', identifier: 'MIT' },
        description: `${manifest.description} Authorize with a key to see the actions that it may call.`,
      },
      servers: [{ url: '/' }],
      components: {
        securitySchemes: { key: { type: 'http', scheme: 'bearer' } },
        schemas: namedSchemas(operations) as Record<string, object>,
      },
      security: [{ key: [] }],
    },
    // This runs when the document is first asked for. Converting every schema would slow the start.
    transform: ({ schema, url, route: { config } }) => ({
      url,
      schema: config?.operation ? routeSchema(config.operation) : schema,
    }),
  })
  await app.register(swaggerUi, {
    routePrefix: '/docs',
    staticCSP: true,
    uiConfig: { layout: 'BaseLayout', validatorUrl: null, plugins: [showActionsOfKey] },
    theme: { title: 'Acta API' },
  })
  app.get('/openapi.json', { onRequest, schema: { hide: true } }, (request, reply) => {
    const body = withActionPaths(app.swagger() as object as OpenApiDocument, catalog.callableBy(request.caller))
    send(reply, { status: 200, body })
  })
}
