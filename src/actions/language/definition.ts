import { z } from 'zod'
import { memoryKinds, recordTypes, visibilities } from '../../base/memory-terms.ts'
import { UserError } from '../../base/user-error.ts'
import { actionKinds } from '../action-version.ts'
import type { QueryStep } from './program.ts'
import { suggest } from './suggest.ts'

export type Callback = (context: object) => unknown

const callback = z.custom<Callback>((value) => typeof value === 'function', 'must be a callback: ({ input }) => …')
const zodSchema = z.instanceof(z.ZodType, { error: 'must be a Zod schema, such as z.object({ … })' })
const stepName = z.string().min(1).nullable()

export function parts<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => `There is no part "${key}". ${suggest(key, Object.keys(shape))}`).join(' ')
        : undefined,
  })
}

const dayMs = 86_400_000

const stateChange = {
  from: z
    .preprocess((from) => (Array.isArray(from) ? from : [from]), z.array(stepName).min(1, 'must name a step'))
    .optional(),
  to: z.union([z.string().min(1), callback], 'must be the name of a step, or a callback giving SQL').optional(),
  set: z.unknown().optional(),
}

export const definitionSchema = parts({
  name: z
    .string()
    .regex(/^[a-z0-9_-]{1,64}$/, 'must be 1 to 64 of a-z, 0-9, _ and -')
    .refine((name) => !name.startsWith('acta_'), 'the prefix acta_ is reserved'),
  description: z.string().regex(/\S/, 'must say what the action does'),
  input: zodSchema,
  output: zodSchema.optional(),
  locks: callback.optional(),
  load: callback.optional(),
  preconditions: callback.optional(),
  reads: z.array(z.string().min(1)).optional(),
  approval: z.union([z.boolean(), callback], 'must be true, or a callback giving a SQL condition').optional(),
  approvalExpiresMs: z
    .int()
    .min(1)
    .max(30 * dayMs, 'must be at most 30 days')
    .default(dayMs),
  effect: callback.optional(),
  maxRows: z.int().min(1).default(1000),
  postconditions: callback.optional(),
  state: parts({ key: z.string().min(1), ...stateChange }).optional(),
  rollback: z
    .preprocess(
      (rollback) => (typeof rollback === 'function' ? { effect: rollback } : rollback),
      parts({ preconditions: callback.optional(), effect: callback.optional(), state: parts(stateChange).optional() }),
    )
    .optional(),
  orderKey: z.string().min(1).optional(),
  idempotency: z.array(z.string()).min(1, 'must name an input field').optional(),
  timeoutMs: z.int().min(100).max(300_000).default(30_000),
  retry: parts({
    maxAttempts: z.int32().min(1).default(3),
    backoffMs: z.int32().min(0).default(200),
  }).prefault({}),
  rateLimit: parts({ max: z.int32().min(1), seconds: z.number().positive() }).optional(),
  concurrency: z.int32().min(1).optional(),
  kind: z.enum(actionKinds).optional(),
  targetMs: z.int32().min(1).optional(),
  readOnly: z.boolean().default(false),
  grants: z
    .union(
      [z.array(z.string()), z.record(z.string(), z.union([z.string(), z.array(z.string())]))],
      "must look like { audit_log: ['insert'] } or ['insert on audit_log']",
    )
    .default([]),
}).refine(({ effect, state }) => effect ?? state, 'The action does nothing. Give it an effect or a state.')

/** An author's definition, checked and with its defaults. */
export type Definition = z.output<typeof definitionSchema>

export const parseDefinition = (value: unknown): Definition => parse(definitionSchema, value, [])

const preconditionSchema = parts({
  holds: z.unknown().refine((holds) => holds !== undefined, 'is missing. Write { holds: sql`…`, message }.'),
  message: z.unknown().optional(),
})

export const parsePrecondition = (part: string, name: string, value: unknown): z.output<typeof preconditionSchema> =>
  parse(preconditionSchema, value, [part, name])

const reach = { allRows: z.boolean().optional(), scan: z.boolean().optional() }
const reachSchema = parts(reach)
const oneRowSchema = parts({
  ...reach,
  code: z
    .string()
    .regex(/^[\w.-]{1,64}$/, 'must be 1 to 64 letters, digits, _, . and -')
    .optional(),
  message: z.unknown().optional(),
})

export const parseStepOptions = (place: string, kind: QueryStep['kind'], value: unknown): QueryStep['options'] =>
  parse(kind === 'one' || kind === 'maybe' ? oneRowSchema : reachSchema, value ?? {}, [place])

const enqueueSchema = parts({
  runAt: z.unknown().optional(),
  delayMs: z.unknown().optional(),
  priority: z.unknown().optional(),
  idempotencyKey: z.unknown().optional(),
}).refine(({ runAt, delayMs }) => runAt === undefined || delayMs === undefined, 'Give runAt or delayMs, not both.')

export const parseEnqueueOptions = (place: string, value: unknown): z.output<typeof enqueueSchema> =>
  parse(enqueueSchema, value ?? {}, [place])

const handler = z.string("must be an action's name, as plain text").optional()
const sendSchema = parts({ onReply: handler, onFailure: handler, context: z.unknown().optional() })

export const parseSendOptions = (place: string, value: unknown): z.output<typeof sendSchema> =>
  parse(sendSchema, value ?? {}, [place])

const rememberSchema = parts({
  projectId: z.unknown().optional(),
  visibility: z.enum(visibilities).optional(),
  kind: z.enum(memoryKinds).optional(),
  recordType: z.enum(recordTypes).optional(),
  importance: z.unknown().optional(),
  source: z.unknown().optional(),
  metadata: z.unknown().optional(),
})

export const parseRememberOptions = (place: string, value: unknown): z.output<typeof rememberSchema> =>
  parse(rememberSchema, value ?? {}, [place])

function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, place: string[]): z.output<Schema> {
  const result = schema.safeParse(value)
  if (result.success) return result.data
  const lines = result.error.issues.map(({ path, message }) =>
    [[...place, ...path].join('.'), message].filter(Boolean).join(': '),
  )
  throw new UserError(lines.join('\n'))
}
