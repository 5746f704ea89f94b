import type { ActaClient } from '../../src/client/index.ts'
import type { Input, Site, Who } from './api.ts'

export interface Case {
  operation: string
  /** Tells apart the cases of one operation. */
  size?: string
  /** A function is called, untimed, before each request, to make a fresh target. */
  input?: Input | ((site: Site) => Input | Promise<Input>)
  who?: Who
  /** A text that every answer must hold. */
  shows?: string
  /** The answer waits for a worker, whose SQL then belongs to the floor. */
  waits?: true
  /** The client's own method, where it has one beside `http`. */
  client?(client: ActaClient, input: Input): Promise<unknown>
  command?(input: Input): string[]
}

/** A list's first page, at the default size and the largest. */
export function pages(operation: string, shows: string, input: Input = {}): Case[] {
  return [
    { operation, input, shows },
    { operation, size: '200 items', input: { ...input, limit: 200 }, shows },
  ]
}
