import { z } from 'zod'
import { memoryKinds, recordTypes } from '../../base/memory-terms.ts'
import { type Operation, operation } from '../../identity/operation.ts'
import { maxDimensions } from '../embeddings/vector.ts'
import { hitSchema } from './hit.ts'
import { type Searcher, searchMemories } from './search.ts'

export function searchOperations(searcher: Searcher): Operation[] {
  return [
    operation({
      name: 'search_memories',
      tag: 'Memory',
      summary: 'Search the memories that you may see',
      description: 'Ask in plain words. The best come first, and may include memories stored next to a match.',
      scopes: ['execute', 'read'],
      audit: true,
      tool: { effect: 'reads' },
      input: z.strictObject({
        query: z.string().min(1).max(8000),
        project_id: z.guid().optional().describe("Only this project's memories."),
        limit: z.int().min(1).max(100).default(10),
        filter: z.record(z.string(), z.unknown()).optional().describe('Only memories whose metadata contains this.'),
        kind: z.enum(memoryKinds).optional(),
        record_type: z.enum(recordTypes).optional(),
        source: z.string().optional(),
        conversation_id: z.guid().optional().describe('Leave out what searches in this conversation have returned.'),
        embedding: z
          .array(z.number())
          .min(1)
          .max(maxDimensions)
          .optional()
          .describe("The query's vector, from the model that made the memories'."),
        expand: z.boolean().default(false).describe('Search again, with words from the first hits added.'),
      }),
      output: z.object({ items: z.array(hitSchema) }),
      http: { method: 'POST', path: '/memories/search', body: '*' },
      run: async (search, caller) => ({ items: await searchMemories(searcher, caller, search) }),
    }),
  ]
}
