import type { Readable } from 'node:stream'
import { z } from 'zod'
import type { Caller, Scope } from './caller.ts'

export interface HttpAnswer {
  status: number
  body: unknown
  location?: string
  etag?: string
}

/** An output that is streamed. The stream is destroyed if the client leaves. */
export interface Download {
  stream: Readable
  headers?: Record<string, string>
}

export const downloadSchema: z.ZodType<Download> = z.any()

/** Where an operation's input fields travel. Those named in none of `path`, `headers` and `body` are the query. */
export interface HttpBinding<Input = unknown, Output = unknown> {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE'
  path: string
  /** From input field to header name. */
  headers?: Record<string, string>
  /** The input field that is the request's whole body, or `'*'` if the body's fields are the input's. */
  body?: string
  /** With a body of `'*'`, the fields that are the query instead. */
  query?: string[]
  /** The body is bytes of any media type, which `run` gets unread. */
  upload?: true
  /** The media type of a `Download`. */
  download?: string
  /** What each status that carries the output means. The default is 200 alone. */
  statuses?: Record<number, string>
  answer?(output: Output, input: Input): HttpAnswer
}

/** What a model's client is told about a tool. */
export interface ToolTraits {
  /** 'adds' never alters or removes what exists. */
  effect: 'reads' | 'adds' | 'changes'
  /** A repeat has no further effect. */
  idempotent?: boolean
  /** It may reach a service outside the database. */
  openWorld?: boolean
}

/** Something that a key can ask for. Its route and its OpenAPI entry are derived from this. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  name: string
  tag: string
  summary: string
  description?: string
  /** Any one of these admits the caller. */
  scopes: readonly Scope[]
  /** Whether calls leave an audit event. By default those do that steer something: see `auditTrail`. */
  audit?: boolean
  /** Offers it to models as `acta_NAME`. Approving, key management and bulk deletion never opt in. */
  tool?: ToolTraits
  input: Input
  output: Output
  http: HttpBinding<z.output<Input>, z.output<Output>>
  run(input: z.output<Input>, caller: Caller, upload?: Readable): Promise<z.output<Output>>
}

/** Records a call that succeeded, or that was refused as `forbidden`. It never throws. */
export type Audit = (
  caller: Caller,
  input: unknown,
  outcome: 'success' | 'forbidden',
  output?: unknown,
) => Promise<void>

/** Gives nothing for an operation that is not audited. */
export type Auditor = (operation: Operation) => Audit | undefined

/** Infers the types of `run` from the schemas. */
export function operation<Input extends z.ZodObject, Output extends z.ZodType>(
  declaration: Operation<Input, Output>,
): Operation {
  return declaration
}
