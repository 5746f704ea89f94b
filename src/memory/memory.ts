import { type RawBuilder, sql } from 'kysely'
import { z } from 'zod'
import { invalidInput } from '../base/errors.ts'
import { jsonObject, timestamp } from '../base/fields.ts'
import { stringifyJson } from '../base/json.ts'
import { memoryKinds, recordTypes, visibilities } from '../base/memory-terms.ts'
import { embeddingSchema } from './embeddings/vector.ts'

const mostMetadataBytes = 16_384

const memoryFields = {
  content: z
    .string()
    .max(1_000_000)
    .regex(/\S/, 'Must not be blank.')
    .describe('One fact in plain words, or a Markdown document, which is split into pieces if it is long.'),
  project_id: z.guid().nullable(),
  visibility: z
    .enum(visibilities)
    .describe(
      'Who reads it: you, the project, or the whole tenant. By default "project" with a project, else "private".',
    ),
  kind: z.enum(memoryKinds).describe('"semantic" by default.'),
  record_type: z.enum(recordTypes).describe('"finding" by default.'),
  importance: z.number().min(0).max(1).describe('0.5 by default.'),
  source: z.string().min(1).max(512).nullable().describe('Where it came from, such as a conversation or a file.'),
  metadata: jsonObject.describe('Up to 16 KiB of JSON.'),
}

export const memoryChanges = z.strictObject(memoryFields).partial()
export const newMemory = memoryChanges.extend({
  content: memoryFields.content,
  embedding: embeddingSchema.optional().describe('Your own vector for it. Usually left out.'),
})
export type NewMemory = z.output<typeof newMemory>

export const versionSchema = z.object({
  version: z.int(),
  content: z.string(),
  project_id: z.guid().nullable(),
  visibility: z.enum(visibilities),
  kind: z.enum(memoryKinds),
  record_type: z.enum(recordTypes),
  importance: z.number(),
  source: z.string().nullable(),
  metadata: jsonObject,
})

export const memorySchema = z
  .object({
    memory_id: z.guid(),
    agent_id: z.string().describe('Its author.'),
    ...versionSchema.shape,
    document_id: z.guid().nullable().describe('In a piece, the document that it is part of.'),
    pieces: z.int().describe('How many pieces it was split into.'),
    created_at: timestamp,
    updated_at: timestamp,
    archived_at: timestamp.nullable(),
    deleted_at: timestamp.nullable(),
  })
  .meta({ id: 'Memory' })
export type Memory = z.output<typeof memorySchema>

export function columnsOf({ shape }: z.ZodObject): RawBuilder<unknown> {
  const column = (name: string): string => (name.endsWith('_at') ? `acta.iso_time(${name}) as ${name}` : name)
  return sql.raw(Object.keys(shape).map(column).join(', '))
}

export const memoryColumns: RawBuilder<unknown> = columnsOf(memorySchema)

export function checkMetadata({ metadata = {} }: Partial<NewMemory>, path = 'metadata'): void {
  if (Buffer.byteLength(stringifyJson(metadata)) <= mostMetadataBytes) return
  throw invalidInput([{ path, message: 'Must be at most 16 KiB of JSON.' }])
}
