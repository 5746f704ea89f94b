import type { FastifyInstance, onRequestHookHandler } from 'fastify'
import type { Toolbox } from '../tools/toolbox.ts'
import { hostRefusal } from './check-host.ts'
import { readMessage } from './read-message.ts'

export interface McpOptions {
  toolbox: Toolbox
  requireKey: onRequestHookHandler
  allowedHosts: string[]
}

export function addMcpRoute(app: FastifyInstance, { toolbox, requireKey, allowedHosts }: McpOptions): void {
  const checkHost: onRequestHookHandler = (request, _reply, done) => done(hostRefusal(request.raw, allowedHosts))
  const options = { onRequest: [checkHost, requireKey], schema: { hide: true } }
  let sdk: Promise<typeof import('./server.ts')> | undefined

  app.register(async (scope) => {
    scope.removeAllContentTypeParsers()
    scope.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, done) => done(null, body))
    scope.route({
      ...options,
      method: ['GET', 'DELETE'],
      url: '/mcp',
      handler: (_request, reply) => reply.code(405).header('allow', 'POST').send(),
    })
    scope.post<{ Body: Buffer | undefined }>('/mcp', options, async ({ body, headers, caller }, reply) => {
      const incoming = readMessage(body ?? Buffer.alloc(0))
      sdk ??= import('./server.ts')
      const { shared, answer } = await sdk
      const exchange = { ...incoming, toolbox, caller, traceparent: headers.traceparent as string | undefined }
      let text: string
      if (shared.takes(incoming.message, headers)) {
        text = await shared.answer(incoming.message, exchange)
        reply.type('application/json')
      } else {
        const forSdk = Object.entries(headers).filter(([name]) => /^(accept$|content-type$|mcp-)/.test(name))
        const request = new Request('http://localhost/mcp', { method: 'POST', headers: forSdk as [string, string][] })
        const response = await answer(request, exchange)
        text = await response.text()
        reply.code(response.status).headers(Object.fromEntries(response.headers))
      }
      // A connection that stayed open would hold up the shutdown.
      if (!app.server.listening) reply.header('connection', 'close')
      return reply.send(text || undefined)
    })
  })
}
