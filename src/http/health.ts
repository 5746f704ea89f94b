import type { FastifyInstance } from 'fastify'
import { problem } from '../base/problem.ts'
import { send } from './answer.ts'

export interface Readiness {
  database: boolean
  listener: boolean
}

const text = { type: 'string' }

/** Without its listener a process still works, by polling, so it stays ready and says that it is degraded. */
export function addHealthRoutes(app: FastifyInstance, readiness: () => Promise<Readiness>): void {
  const schema = (operationId: string, summary: string): object => ({
    operationId,
    summary,
    tags: ['Health'],
    security: [],
    response: {
      200: { description: 'Yes.', type: 'object', properties: { status: text, listener: text }, required: ['status'] },
      default: {
        description: 'No.',
        content: { 'application/problem+json': { schema: { type: 'object', additionalProperties: true } } },
      },
    },
  })
  app.get('/healthz', { schema: schema('get_health', 'Whether the process is alive') }, () => ({ status: 'ok' }))
  app.get('/readyz', { schema: schema('get_readiness', 'Whether it can reach the database') }, async (_, reply) => {
    const { database, listener } = await readiness()
    if (!database) send(reply, { status: 503, body: problem(503, 'unavailable', 'The database is not answering.') })
    else
      send(reply, { status: 200, body: { status: listener ? 'ok' : 'degraded', listener: listener ? 'up' : 'down' } })
    return reply
  })
}
