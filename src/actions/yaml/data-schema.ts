import { z } from 'zod'
import { parts } from '../language/definition.ts'
import { codeFormats } from '../schema/code-formats.ts'

export const stringFormats: Record<string, z.ZodType> = {
  ...codeFormats,
  uuid: z.uuid(),
  date: z.iso.date(),
  'date-time': z.iso.datetime({ offset: true }),
  duration: z.iso.duration(),
  email: z.email(),
  hostname: z.hostname(),
  ipv4: z.ipv4(),
}

const typeName = z.enum(['string', 'integer', 'number', 'boolean', 'object', 'array', 'null'], {
  error: ({ input }) => (input === null ? "write the type null in quotes: 'null'" : undefined),
})
const constant = z.union([z.string(), z.number(), z.boolean(), z.null()])
const count = z.int().min(0)

const plainKeywords = {
  $schema: z.string(),
  $comment: z.string(),
  $ref: z.string().describe('#/$defs/name'),
  title: z.string(),
  description: z.string(),
  examples: z.array(z.unknown()),
  deprecated: z.boolean(),
  sensitive: z.boolean().describe('Masks the value from everyone but the caller.'),
  pg: z.string().describe('The SQL type that the field is read as, such as an enum.'),
  default: z.unknown(),
  type: z.union([typeName, z.array(typeName).min(1)]),
  enum: z.array(constant).min(1),
  const: constant,
  format: z.enum([...Object.keys(stringFormats), 'int32', 'int64']),
  pattern: z.string(),
  minLength: count,
  maxLength: count,
  minimum: z.number(),
  maximum: z.number(),
  exclusiveMinimum: z.number(),
  exclusiveMaximum: z.number(),
  multipleOf: z.number().positive(),
  minItems: count,
  maxItems: count,
  required: z.array(z.string()),
}

export interface DataSchema extends Partial<z.infer<z.ZodObject<typeof plainKeywords>>> {
  $defs?: Record<string, DataSchema>
  properties?: Record<string, DataSchema>
  additionalProperties?: DataSchema | boolean
  items?: DataSchema
  anyOf?: DataSchema[]
  oneOf?: DataSchema[]
}

const inner = z.lazy(() => dataSchema)

/** The part of JSON Schema that an action can enforce. Any other keyword is refused. */
export const dataSchema: z.ZodType<DataSchema, DataSchema> = parts({
  ...plainKeywords,
  $defs: z.record(z.string(), inner),
  properties: z.record(z.string(), inner),
  additionalProperties: z.union([z.boolean(), inner]),
  items: inner,
  anyOf: z.array(inner).min(1),
  oneOf: z.array(inner).min(1),
})
  .partial()
  .meta({ id: 'DataSchema' })
