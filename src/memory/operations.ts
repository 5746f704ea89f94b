import { z } from 'zod'
import type { Database } from '../db/database.ts'
import type { Caller } from '../identity/caller.ts'
import { type Operation, operation } from '../identity/operation.ts'
import type { GivenEmbeddings } from './embeddings/given.ts'
import { memorySchema, type NewMemory, newMemory } from './memory.ts'
import { findMemory } from './read.ts'
import type { MemoryReads } from './reads.ts'
import { type Stored, storeMemories } from './store.ts'

const stored = z.object({
  memory_id: z.guid(),
  created: z.boolean().describe('False if it was stored before.'),
})

export function memoryOperations(database: Database, reads: MemoryReads, embeddings: GivenEmbeddings): Operation[] {
  async function store(caller: Caller, items: NewMemory[]): Promise<Stored[]> {
    const results = await embeddings.around(caller, items, (alongside) =>
      storeMemories(database, caller, items, alongside),
    )
    reads.noteReads(
      caller.tenant_id,
      results.flatMap(({ memory_id, created }) => (created ? [] : memory_id)),
    )
    return results
  }
  return [
    operation({
      name: 'store_memory',
      tag: 'Memory',
      summary: 'Store a memory',
      description:
        'Keeps a fact, decision or document for later searches. Storing the same again gives the same memory.',
      scopes: ['execute'],
      tool: { effect: 'adds', idempotent: true },
      input: newMemory,
      output: stored,
      http: {
        method: 'POST',
        path: '/memories',
        body: '*',
        statuses: { 201: 'It is stored.' },
        answer: (body) => ({ status: 201, body, location: `/memories/${body.memory_id}` }),
      },
      run: async (item, caller) => (await store(caller, [item]))[0] as Stored,
    }),
    operation({
      name: 'store_memories',
      tag: 'Memory',
      summary: 'Store many memories in order, all or none',
      scopes: ['execute'],
      input: z.strictObject({ items: z.array(newMemory).min(1).max(1000) }),
      output: z.object({ items: z.array(stored), memory_ids: z.array(z.guid()) }),
      http: {
        method: 'POST',
        path: '/memories/batch',
        body: '*',
        statuses: { 201: 'They are stored.' },
        answer: (body) => ({ status: 201, body }),
      },
      async run(input, caller) {
        const items = await store(caller, input.items)
        return { items, memory_ids: items.map(({ memory_id }) => memory_id) }
      },
    }),
    operation({
      name: 'get_memory',
      tag: 'Memory',
      summary: 'Read a memory',
      description: "A piece's document_id gives the whole document.",
      scopes: ['execute', 'read'],
      tool: { effect: 'reads' },
      input: z.object({ id: z.guid() }),
      output: memorySchema,
      http: { method: 'GET', path: '/memories/:id' },
      async run({ id }, caller) {
        const memory = await findMemory(database, caller, id)
        reads.noteReads(caller.tenant_id, [id])
        return memory
      },
    }),
  ]
}
