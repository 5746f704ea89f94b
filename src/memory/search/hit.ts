import { z } from 'zod'
import { visibilities } from '../../base/memory-terms.ts'

export const hitSchema = z.object({
  memory_id: z.guid(),
  content: z.string(),
  metadata: z.record(z.string(), z.unknown()),
  score: z.number().describe('Higher is better. Compare scores only within one answer.'),
  project_id: z.guid().nullable(),
  document_id: z.guid().nullable().describe('The long document that this is a piece of.'),
  agent_id: z.string().describe('Its author.'),
  visibility: z.enum(visibilities),
  kind: z.string(),
  record_type: z.string(),
  source: z.string().nullable(),
  created_at: z.string(),
})

export type Hit = z.output<typeof hitSchema>
