import { sql } from 'kysely'
import { z } from 'zod'
import { timestamp } from '../base/fields.ts'

export const blobKinds = ['upload', 'archive'] as const

export const blobSchema = z
  .object({
    blob_id: z.string().meta({ format: 'uuid' }),
    kind: z.enum(blobKinds),
    agent_id: z.string().nullable().describe('Null for an archive.'),
    name: z.string().nullable(),
    media_type: z.string(),
    size: z.int().describe('In bytes.'),
    sha256: z.string().describe('In hex.'),
    store: z.string().describe('postgres, or s3://bucket.'),
    created_at: timestamp,
  })
  .meta({ id: 'Blob' })

export type StoredBlob = z.infer<typeof blobSchema>

export const blobColumns = sql`blob_id, kind, agent_id, name, media_type, size::double precision as size,
  encode(sha256, 'hex') as sha256, store, acta.iso_time(created_at) as created_at`
