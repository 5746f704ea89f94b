import type { FastifyInstance } from 'fastify'
import type { Operation } from '../../identity/operation.ts'

/** What a feature adds to the API or the worker. It subscribes to the listener when it is made, before `start`. */
export interface Part {
  operations?: Operation[]
  /** Called on the process's HTTP server before it has any route. */
  extend?(app: FastifyInstance): void
  start?(): unknown
  stop?(): Promise<unknown>
}

export async function startParts(parts: Part[]): Promise<void> {
  await Promise.all(parts.map((part) => part.start?.()))
}

export async function stopParts(parts: Part[]): Promise<void> {
  await Promise.all(parts.map((part) => part.stop?.()))
}
