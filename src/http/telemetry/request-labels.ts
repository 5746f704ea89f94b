import type { FastifyReply, FastifyRequest } from 'fastify'

/** From the route and never the URL, so there are only as many names as routes. */
export function operationOf({ routeOptions }: FastifyRequest): string {
  const { config, schema } = routeOptions
  return config?.operation?.name ?? (schema as { operationId?: string } | undefined)?.operationId ?? 'other'
}

/** 499 is the usual mark for a client that left before the answer began. */
export function statusOf({ raw }: FastifyReply): number {
  return raw.headersSent ? raw.statusCode : 499
}
